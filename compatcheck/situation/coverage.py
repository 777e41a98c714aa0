"""The facts without which finding no problem says little."""

from __future__ import annotations

from compatcheck.base import versions
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.situation.situating import Situation


def basics_unknown(situation: Situation) -> tuple[str, ...]:
    """The paths of the basic facts that are not known, or that the matrix does not know."""
    environment, version = situation.environment, situation.paddle.version
    listed = bool(version and versions.parse(version) and situation.matrix.wheels_of(version))
    known = {
        # A Paddle whose files were read is judged by them, whatever it calls itself.
        "paddle.version": listed or environment.paddle is None or bool(situation.paddle.path),
        "os.system": bool(environment.os.system),
        "driver": not situation.wants_nvidia or environment.driver is not UNKNOWN,
    }
    return tuple(path for path, is_known in known.items() if not is_known)

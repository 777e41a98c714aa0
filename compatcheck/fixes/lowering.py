"""Cures and wheels as steps."""

from __future__ import annotations

from typing import Sequence

from compatcheck.base import versions
from compatcheck.base.names import is_paddle
from compatcheck.fixes.solver import Candidate
from compatcheck.matrix.entries import Cure
from compatcheck.rules.steps import ImportFirst, Install, Remove, SetVariable, Step, SystemInstall
from compatcheck.situation.situating import Situation


def cure_steps(cure: Cure) -> list[Step]:
    """All of a cure but its wheel."""
    return [
        *([Remove(cure.uninstall)] if cure.uninstall else []),
        *([Install(cure.install)] if cure.install else []),
        *map(ImportFirst, cure.import_first),
        *(SetVariable(name, value) for name, value in cure.set.items()),
        *(SetVariable(name, None) for name in cure.unset),
        *([SystemInstall(cure.apt, cure.yum)] if cure.apt or cure.yum else []),
    ]


def wheel_steps(candidate: Candidate, pins: Sequence[str], situation: Situation) -> list[Step]:
    """Put a wheel in place of whatever Paddle is there, with these other requirements."""
    wheel, paddle = candidate.wheel, situation.paddle
    present = [name for name in paddle.distributions if is_paddle(name)]
    if not present and situation.environment.paddle is not None:
        present = ["paddlepaddle", "paddlepaddle-gpu"]
    # pip replaces neither a rival distribution nor another build of the same version.
    in_the_way = present != [wheel.distribution] or versions.agree(
        paddle.version, candidate.release
    )
    installer = situation.environment.installer
    from_conda = installer.manager not in ("uv", "poetry") and set(present) & set(installer.managed)
    steps: list[Step] = [Remove(tuple(present))] if present and (in_the_way or from_conda) else []
    requirement = f"{wheel.distribution}=={candidate.release}{wheel.suffix}"
    if pins and wheel.install:  # Paddle's index may not have them
        return [*steps, Install(tuple(pins)), Install((requirement,), wheel.install)]
    return [*steps, Install((requirement, *pins), wheel.install)]

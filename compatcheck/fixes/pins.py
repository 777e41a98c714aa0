"""Pins on packages: one for each package, and only those that this Python can install."""

from __future__ import annotations

from typing import Iterable

from compatcheck.base import versions
from compatcheck.base.names import split_requirement
from compatcheck.matrix.entries import Availability
from compatcheck.situation.situating import Situation


def _python(situation: Situation) -> str:
    return ".".join(map(str, versions.major_minor(situation.environment.python.version)))


def brought_by_pip(situation: Situation) -> dict[str, str]:
    """Paddle sets no ceiling that matters on these, so a fresh install takes the newest."""
    entries = situation.matrix.entries("availability", Availability)
    own = {one.id for one in situation.matrix.dependencies}
    return {
        one.id: one.newest.get(_python(situation), one.latest) for one in entries if one.id in own
    }


def _ceiling(pin: str) -> tuple[str, tuple[int, ...]] | None:
    """The package and the bound of a pin such as numpy<2."""
    name, specifier = split_requirement(pin) or ("", "")
    bound = versions.numbers(specifier[1:]) if specifier.startswith("<") else ()
    return (name, bound) if bound else None


def without_wheels(pins: Iterable[str], situation: Situation) -> list[str]:
    """The pins that end below the first release for this Python; pip would try to compile."""
    entries = situation.matrix.entries("availability", Availability)
    oldest = {one.id: versions.numbers(one.oldest.get(_python(situation))) for one in entries}
    ceilings = ((pin, _ceiling(pin)) for pin in pins)
    return [
        pin for pin, ceiling in ceilings if ceiling and ceiling[1] <= oldest.get(ceiling[0], ())
    ]


def tightest(pins: Iterable[str], others: Iterable[str] = ()) -> list[str]:
    """Each pin once, with a ceiling lowered to the lowest that any of them sets on its package."""
    pins = list(pins)
    ceilings = ((_ceiling(pin), pin) for pin in (*pins, *others))
    descending = sorted(((one, pin) for one, pin in ceilings if one), reverse=True)
    lowest = {name: pin for (name, _), pin in descending}
    return list(dict.fromkeys(lowest.get((_ceiling(pin) or ("",))[0], pin) for pin in pins))

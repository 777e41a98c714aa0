"""What each Python starts with, and which pins it can install."""

from __future__ import annotations

from typing import Collection, Mapping

from compatcheck.base import versions
from compatcheck.base.names import split_requirement
from compatcheck.matrix.entries import Availability
from compatcheck.matrix.job_entries import FreshVenv
from compatcheck.matrix.loading import Matrix


def fresh_venv(python: str, matrix: Matrix) -> Mapping[str, str | None]:
    """The packages of a new venv. One that only other Pythons bring is None."""
    entries = matrix.entries("fresh_venv", FreshVenv)
    own = (one for one in entries if versions.fit(python, one.python) is versions.Fit.YES)
    lacking = dict.fromkeys(name for one in entries for name in one.packages)
    return {**lacking, **next((one.packages for one in own), {})}


def has_wheel(pin: str, python: str, matrix: Matrix) -> bool:
    """False only if the Python is too new for every release that the pin allows."""
    name, specifier = split_requirement(pin) or ("", "")
    entries = matrix.entries("availability", Availability)
    entry = next((one for one in entries if one.id == name), None)
    if entry is None:
        return True
    first, last = _for_python(entry.oldest, python), _for_python(entry.last, python)
    return not any(
        (first and _ends_below(one.operator, one.version, first))
        or (last and _starts_above(one.operator, one.version, last))
        for one in versions.clauses(specifier)
    )


def _for_python(releases: Mapping[str, str], python: str) -> str | None:
    """A Python that is newer than the table has no more wheels than the last one in it."""
    reached = [one for one in releases if versions.numbers(one) <= versions.major_minor(python)]
    return releases[max(reached, key=versions.numbers)] if reached else None


def _starts_above(operator: str, bound: str, last: str) -> bool:
    return operator[0] in ">=~" and versions.numbers(bound.rstrip(".*")) > versions.numbers(last)


def _ends_below(operator: str, bound: str, first: str) -> bool:
    if operator[0] in ">!" or versions.fit(first, operator + bound, 1) is versions.Fit.YES:
        return False
    return operator[0] == "<" or versions.numbers(bound.rstrip(".*")) < versions.numbers(first)


def pythons_for(pins: Collection[str], matrix: Matrix) -> list[str]:
    """The Pythons in the table that have wheels for all these pins, newest first."""
    listed = {name for one in matrix.entries("availability", Availability) for name in one.oldest}
    fitting = (one for one in listed if all(has_wheel(pin, one, matrix) for pin in pins))
    return sorted(fitting, key=versions.numbers, reverse=True)

"""Versions as reports give them: vague, suffixed, develop or plain wrong."""

from __future__ import annotations

from enum import IntEnum
from functools import lru_cache

from packaging.specifiers import Specifier
from packaging.version import InvalidVersion, Version

_LAST = 9999  # stands for "any later patch"
_LONGEST = 64  # longer text is no version, and Python refuses to convert very long numbers


class Fit(IntEnum):
    """How well a fact fits a test. `min` combines tests that must all hold."""

    NO = 0
    UNKNOWN = 1
    PARTLY = 2  # a vague version, of which only some readings fit
    YES = 3


@lru_cache(maxsize=4096)
def parse(text: object) -> Version | None:
    if not isinstance(text, str) or len(text) > _LONGEST:
        return None
    try:
        return Version(text)
    except InvalidVersion:
        return None


def numbers(text: object) -> tuple[int, ...]:
    """The numbers of the base release; empty if there is no version."""
    version = parse(text)
    return version.release if version else ()


def major_minor(text: object) -> tuple[int, ...]:
    found = numbers(text)
    return (*found, 0)[:2] if found else ()


def is_develop(text: object) -> bool:
    found = numbers(text)
    return bool(found) and not any(found)


def agree(vague: object, exact: object) -> bool:
    """Whether two versions are the same as far as both go: 2.6 agrees with 2.6.1."""
    return all(one == other for one, other in zip(numbers(vague), numbers(exact)))


@lru_cache(maxsize=None)
def clauses(specifier: str) -> tuple[Specifier, ...]:
    return tuple(Specifier(clause) for clause in specifier.split(",") if clause.strip())


@lru_cache(maxsize=16384)
def fit(text: str, specifier: str, precision: int = 3) -> Fit:
    """Test a version against a range. One with fewer than `precision` numbers is vague."""
    version = parse(text)
    if version is None or is_develop(text):
        return Fit.UNKNOWN
    readings = [version]
    release = version.release
    if len(release) < precision and text == version.base_version:
        edges = [numbers(clause.version.rstrip(".*")) for clause in clauses(specifier)]
        inside = [edge for edge in edges if edge[: len(release)] == release]
        readings += [Version(".".join(map(str, one))) for one in ((*release, _LAST), *inside)]
    fits = [all(_holds(one, clause) for clause in clauses(specifier)) for one in readings]
    return Fit.YES if all(fits) else Fit.PARTLY if any(fits) else Fit.NO


def _holds(version: Version, clause: Specifier) -> bool:
    """Betas, nightlies and .post builds count as their release, unless the clause names one."""
    named = parse(clause.version)
    exact = named is not None and (named.is_prerelease or named.is_postrelease)
    return clause.contains(version.public if exact else version.base_version, prereleases=True)

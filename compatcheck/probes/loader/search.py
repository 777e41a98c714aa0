"""What the searches for a library on Linux and on Windows have in common."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterable, NamedTuple, Protocol, Sequence


class Place(NamedTuple):
    """A folder or a file, and the route by which a search gets there."""

    path: Path
    via: str


class Search(Protocol):
    """One system's loader, asked from within Paddle."""

    def candidates(self, name: str) -> list[Place]:
        """The paths that are tried for a bare file name, in order."""

    def file_in(self, folder: Path, name: str) -> Path:
        """The path of a file name in one folder."""

    def is_passed_over(self, path: Path) -> bool:
        """Whether the loader goes on to the next path: no file, or another architecture's."""

    def needed(self, path: Path) -> Sequence[str]:
        """The file names that a library links. Raises one of UNREADABLE."""

    def find_for(self, library: Path, name: str) -> Path | None:
        """The file that a loaded library gets when it asks for another by name."""


def first_file(search: Search, places: Iterable[Place]) -> Place | None:
    return next((place for place in places if not search.is_passed_over(place.path)), None)


def distinct(places: Iterable[Place]) -> list[Place]:
    """Without those that are links to an earlier one."""
    first: dict[str, Place] = {}
    for place in places:
        first.setdefault(os.path.realpath(place.path), place)
    return list(first.values())

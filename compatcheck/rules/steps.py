"""Changes that a rule works out from the facts, where a matrix `Cure` cannot name them."""

from __future__ import annotations

from typing import NamedTuple, Union


class Supply(NamedTuple):
    """Install pip packages that hold native libraries."""

    requirements: tuple[str, ...]
    again: bool = False  # even if they are listed as installed: another may have overwritten them


class CondaInstall(NamedTuple):
    package: str  # from conda-forge


class Link(NamedTuple):
    target: str
    name: str
    as_root: bool = False


class Rename(NamedTuple):
    old: str
    new: str


class AddLibraryFolders(NamedTuple):
    """Put folders first on the loader's path."""

    folders: tuple[str, ...]


class DropLibraryFolders(NamedTuple):
    """Take entries off the loader's path."""

    folders: tuple[str, ...]


Step = Union[Supply, CondaInstall, Link, Rename, AddLibraryFolders, DropLibraryFolders]

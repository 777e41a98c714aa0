"""What all these files come down to."""

from __future__ import annotations

from typing import Literal, NamedTuple

from compatcheck.base.text import Text
from compatcheck.formats.requirement_files import Install, Unresolved


class Action(NamedTuple):
    kind: Literal["pip", "conda", "uninstall"]
    install: Install


class Blueprint:
    def __init__(self) -> None:
        self.actions: list[Action] = []  # in order: a later one overrides an earlier one
        self.python = ""  # a range
        self.locked: dict[str, str] = {}  # versions from a lock file, by normalised name
        self.image: str | None = None  # None outside a Dockerfile
        self.variables: dict[str, str] = {}
        self.system_packages: list[str] = []
        self.opaque = False  # a step that we cannot read may install anything
        self.unresolved: list[Unresolved] = []

    def note(self, place: str, en: str, zh: str) -> None:
        self.unresolved.append(Unresolved(place, Text(en, zh)))

"""What a line of reasoning is given, and what it answers."""

from __future__ import annotations

from typing import Mapping, NamedTuple

from compatcheck.base.names import normalise, split_requirement
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.logs.owners import Owner, owner_of, suite_packages
from compatcheck.logs.tracebacks import Failure
from compatcheck.matrix.entries import Cure
from compatcheck.matrix.modules import requirement_for
from compatcheck.matrix.names import table_for
from compatcheck.situation.situating import Situation

PADDLE = "paddlepaddle"


class Conclusion(NamedTuple):
    """Its words are those of the entry with this id in matrices/reasons.toml."""

    id: str
    values: Mapping[str, str]  # may hold the log's text
    cure: Cure = Cure()  # never does
    at: int | None = None  # its line in the passage, where that is not the exception's


class Scene:
    """The facts of a run, asked in the terms of a traceback."""

    def __init__(self, situation: Situation, text: str) -> None:
        self.situation = situation
        self.text = text
        self.suite_packages = suite_packages(situation.matrix)
        self._owners: dict[str, Owner] = {}

    def owner(self, path: str) -> Owner:
        if path not in self._owners:
            self._owners[path] = owner_of(path, self.situation.matrix)
        return self._owners[path]

    def caller(self, failure: Failure, *skip: str) -> Owner | None:
        """The innermost owner that is neither Python itself nor one of the packages to skip."""
        # What `eval` runs belongs to its caller.
        paths = (frame.path for frame in reversed(failure.frames) if frame.path != "<string>")
        owners = map(self.owner, paths)
        others = (one for one in owners if one.kind != "standard" and one.package not in skip)
        return next(others, None)

    def known_distribution(self, module: str) -> str | None:
        if table := table_for(module):
            return table.distribution
        parts = split_requirement(requirement_for(module, self.situation.matrix) or "")
        return parts[0] if parts else None

    def distribution(self, module: str) -> str:
        """A name for messages. Unlike `known_distribution`, it may come from the log."""
        return self.known_distribution(module) or module.partition(".")[0]

    def title(self, owner: Owner) -> str:
        """A package with its version, if known. A checkout need not be the installed release."""
        if owner.kind == "checkout" and owner.package != self.distribution(owner.package):
            return owner.package
        return self.titled(self.distribution(owner.package))

    def titled(self, distribution: str) -> str:
        return f"{distribution} {self.version(distribution) or ''}".strip()

    def version(self, distribution: str) -> object:
        """A version, None if the package is known to be absent, or UNKNOWN."""
        environment = self.situation.environment
        if distribution == PADDLE:
            return environment.paddle and environment.paddle.version
        return environment.packages.get(normalise(distribution), UNKNOWN)


def pin(distribution: str, releases: str) -> Cure:
    if distribution == PADDLE:
        return Cure(paddle=releases)
    return Cure(install=(distribution + releases,))

"""The rules and log signatures, described with nothing to inspect."""

from __future__ import annotations

from typing import NamedTuple

from compatcheck.base.errors import require_choice
from compatcheck.base.text import Language, Text
from compatcheck.matrix.conditions import PLACEHOLDER
from compatcheck.matrix.entries import Case, Condition
from compatcheck.matrix.loading import Matrix
from compatcheck.matrix.signatures import Signature
from compatcheck.rules.base import public_sources
from compatcheck.rules.engine import all_rules


class Description(NamedTuple):
    id: str
    area: str | None
    summary: str
    cases: tuple[str, ...]
    fix: str | None
    sources: tuple[str, ...]


def describe_rules(
    matrix: Matrix, language: Language, only: str | None = None
) -> list[Description]:
    def say(text: Text) -> str:
        return PLACEHOLDER.sub(r"<\1>", text.say(language))

    issues = {issue.id: issue for issue in matrix.issues}
    described = {
        rule.id: Description(
            rule.id,
            rule.area,
            say(rule.summary),
            tuple(map(_case, issues[rule.id].cases)) if rule.id in issues else (),
            say(issues[rule.id].fix) if rule.id in issues else None,
            public_sources(rule.sources),
        )
        for rule in all_rules(matrix)
    }
    if only is None:
        return list(described.values())
    for one in matrix.entries("signature", Signature):
        described.setdefault(
            one.id, Description(one.id, one.area, say(one.message), (), say(one.fix), one.sources)
        )
    require_choice("rule", only, described)
    return [described[only]]


def _case(case: Case) -> str:
    exceptions = "".join(f" unless {_condition(one)}" for one in case.unless)
    return f"{case.severity}: {_condition(case.when)}{exceptions}"


def _condition(condition: Condition) -> str:
    tests = (
        (path, " | ".join(map(str, test)) if isinstance(test, list) else str(test))
        for path, test in condition.items()
    )
    return " & ".join(f"{path} {test}" for path, test in tests)

"""The rules and log signatures, described with nothing to inspect."""

from __future__ import annotations

from typing import NamedTuple

from compatcheck.base.errors import require_choice
from compatcheck.base.text import Language, Text
from compatcheck.matrix.conditions import PLACEHOLDER
from compatcheck.matrix.entries import Condition
from compatcheck.matrix.faults import Case, whole_cases
from compatcheck.matrix.loading import Matrix
from compatcheck.rules.base import public_sources
from compatcheck.rules.engine import all_rules


class Description(NamedTuple):
    id: str
    area: str | None
    summary: str
    cases: tuple[str, ...]
    fix: str | None
    sources: tuple[str, ...]
    stages: tuple[str, ...] = ()


def describe_rules(
    matrix: Matrix, language: Language, only: str | None = None
) -> list[Description]:
    def say(text: Text) -> str:
        return PLACEHOLDER.sub(r"<\1>", text.say(language))

    cases = [case for fault in matrix.faults for case in whole_cases(fault)]
    described = {}
    for rule in all_rules(matrix):
        own = [case for case in cases if case.id == rule.id]
        fixes = dict.fromkeys(say(case.fix) for case in own if case.fix)
        described[rule.id] = Description(
            rule.id,
            rule.area,
            say(rule.summary),
            tuple(map(_case, own)),
            " ".join(fixes) or None,
            public_sources(rule.sources),
            rule.stages,
        )
    if only is None:
        return list(described.values())
    for one in matrix.signatures:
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

"""`compatcheck rules`."""

from __future__ import annotations

from compatcheck.cli.request import Request
from compatcheck.render.page import Result
from compatcheck.render.rules import rules_result
from compatcheck.rules.reference import describe_rules


def run(request: Request) -> tuple[Result, int]:
    described = describe_rules(request.matrix, request.language, request.arguments.rule)
    return rules_result(described, request.matrix.date, request.language), 0

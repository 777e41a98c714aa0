"""Known faults that --deep can bring about on purpose."""

from __future__ import annotations

import contextlib

from compatcheck.facts.trials import COMPUTATIONS, STAGES
from compatcheck.matrix.faults import Fault, whole_cases
from compatcheck.rules.base import MissingFact, Problem
from compatcheck.rules.faults import check_cases
from compatcheck.situation.situating import Situation


def with_reproducers(situation: Situation) -> list[Fault]:
    """Those with a trial of their own, not one that is always made."""
    always = (None, *COMPUTATIONS, *STAGES)
    return [fault for fault in situation.matrix.faults if fault.reproducer not in always]


def worth_reproducing(situation: Situation) -> list[str]:
    """A failed trial is never OK, so a fault that is a mere note for this job is not tried."""
    names = set()
    for fault in with_reproducers(situation):
        problem = None
        with contextlib.suppress(MissingFact):
            problem = check_cases(fault, whole_cases(fault), situation)
        if (problem or regardless_of_release(fault, situation)).severity != "info":
            names.add(str(fault.reproducer))
    return sorted(names)


def regardless_of_release(fault: Fault, situation: Situation) -> Problem:
    """Judge by the cases that hold for the newest release with the bug: they come last."""
    *_, last = whole = whole_cases(fault)
    cases = [
        case._replace(
            when={path: test for path, test in case.when.items() if path != "paddle.version"}
        )
        for case in whole
        if case.when.get("paddle.version") == last.when.get("paddle.version")
    ]
    fallback = last._replace(severity="info", when={}, unless=())
    problem = check_cases(fault, [*cases, fallback], situation)
    assert problem, "the last case holds everywhere"
    return problem

"""The faults that no wheel and no cure can wake, so that a search need not test them each time."""

from __future__ import annotations

from functools import lru_cache

from compatcheck.base.versions import Fit
from compatcheck.fixes.pins import known_newest, name_of
from compatcheck.matrix.faults import Case, whole_cases
from compatcheck.matrix.loading import Matrix
from compatcheck.situation.conditions import holds
from compatcheck.situation.situating import Situation

_NEVER_CHANGE = ("os", "python", "cpu", "memory", "disk", "driver", "workload", "checkout")


@lru_cache(maxsize=4)
def _cases(matrix: Matrix) -> list[tuple[Case, set[str]]]:
    """Each with the packages that its cure installs."""
    return [
        (case, set(map(name_of, (case.cure or fault.cure).install)))
        for fault in matrix.faults
        for case in whole_cases(fault)
    ]


def idle_rules(situation: Situation) -> set[str]:
    matrix, job = situation.matrix, situation.environment.job
    changing = {*known_newest(situation), *(one.id for one in matrix.dependencies)}
    changing |= {flaw.package or "" for flaw in job.flaws or ()}
    waiting = [
        (case, cured, {path.partition(".")[2] for path in unmet})
        for case, cured in _cases(matrix)
        for unmet in [_unmet(case, situation)]
        if all(path.startswith("packages.") for path in unmet)
    ]
    awake: set[str | None] = set()
    while any(wanted <= changing for _, _, wanted in waiting):
        ready = [one for one in waiting if one[2] <= changing]
        waiting = [one for one in waiting if not one[2] <= changing]
        awake |= {case.id for case, _, _ in ready}
        changing = changing.union(*(cured for _, cured, _ in ready))
    return {case.id for case, _ in _cases(matrix) if case.id and case.id not in awake}


def _unmet(case: Case, situation: Situation) -> list[str]:
    """Of its conditions on the machine and on packages, those that do not hold now."""
    return [
        path
        for path, test in case.when.items()
        if path.partition(".")[0] in (*_NEVER_CHANGE, "packages")
        and holds({path: test}, situation) < Fit.PARTLY
    ]

"""The rules' judgement, with each failure of --deep read as `explain` reads a log.

It uses only the Environment, so a saved report gives the same causes again.
"""

from __future__ import annotations

import io
from typing import Sequence

from compatcheck.base.names import split_requirement
from compatcheck.base.text import printable
from compatcheck.facts.findings import RANK
from compatcheck.facts.trials import SCRIPT, Trial
from compatcheck.rules import trials
from compatcheck.rules.base import Raised
from compatcheck.rules.engine import Judgement, judge
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import Situation

_MOST_LINES = 4


def judge_with_trials(situation: Situation, intent: Intent) -> Judgement:
    judgement = judge(situation, intent.ignore)
    unexplained = [one for one in judgement.raised if one.rule in trials.RULES]
    raised = [one for one in judgement.raised if one not in unexplained]
    for one in unexplained:
        failed = (trial for trial in situation.environment.trials if trial.outcome != "passed")
        trial = next(
            trial for trial in failed if trials.evidence_key(trial) in one.problem.evidence
        )
        cause = None if one.rule is trials.NEEDS_NETWORK else _diagnosis(trial, situation, intent)
        foreseen = _foreseen(cause, trial, raised) or next(
            (other for other in raised if other.rule.id == (cause or one).rule.id), None
        )
        blamed = foreseen or cause
        if blamed:
            one = blamed._replace(problem=trials.with_trial(blamed.problem, trial, situation))
        raised = (
            [one if other is foreseen else other for other in raised]
            if foreseen
            else [*raised, one]
        )
    raised.sort(key=lambda one: RANK[one.problem.severity])
    return judgement._replace(raised=tuple(raised))


def _diagnosis(trial: Trial, situation: Situation, intent: Intent) -> Raised | None:
    """The first cause that the trial's own output shows."""
    if not trial.output:
        return None
    from compatcheck.logs.diagnosis import RULE_RANK, diagnose
    from compatcheck.logs.scanning import scan

    scanned = scan(io.BytesIO(trial.output.encode(errors="replace")), situation.matrix)
    untried = situation.environment._replace(trials=())
    for suspect in diagnose(scanned, untried, intent, situation.matrix, printable).suspects:
        # Only a script has a user's code in it.
        is_possible = suspect.cause != "user-code" or trial.name == SCRIPT
        is_fatal = suspect.raised.problem.severity != "info"
        if suspect.rank != RULE_RANK and is_possible and is_fatal:
            rule, problem = suspect.raised
            lines = dict.fromkeys(printable(line.text) for line in suspect.lines[:_MOST_LINES])
            return Raised(rule, problem._replace(evidence={**problem.evidence, "log": list(lines)}))
    return None


def _foreseen(cause: Raised | None, trial: Trial, raised: Sequence[Raised]) -> Raised | None:
    """The finding that has this cause under another name: one cause, one finding."""
    if cause:
        changes = _changes(cause)
        faults = (one for one in raised if one.problem.severity != "info")
        return next((one for one in faults if changes & _changes(one)), None)
    # A clash of native libraries can corrupt memory, and then the crash comes anywhere.
    if trial.outcome == "crashed":
        return next((one for one in raised if one.problem.cure.import_first), None)
    return None


def _changes(raised: Raised) -> set[object]:
    """The packages and files that its fix changes."""
    cure = raised.problem.cure
    packages = (one[0] for one in map(split_requirement, cure.install) if one)
    return {*packages, *cure.import_first, *raised.problem.steps}

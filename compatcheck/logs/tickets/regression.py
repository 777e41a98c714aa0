"""A writer who found that another release works has named the cause: this release."""

from __future__ import annotations

from typing import Mapping, Sequence

from compatcheck.base import versions
from compatcheck.base.text import Text
from compatcheck.facts.findings import Area
from compatcheck.logs.diagnosis import EXACT_RANK, Suspect
from compatcheck.logs.explanation import Cause
from compatcheck.logs.tickets.subjects import PADDLE
from compatcheck.matrix.entries import Cure
from compatcheck.rules.base import Problem, Raised, Rule
from compatcheck.situation.conditions import lookup
from compatcheck.situation.situating import Situation

ID = "another-release-works"


def regression(
    working: Mapping[str, str], suspects: Sequence[Suspect], situation: Situation
) -> Suspect | None:
    """It takes the place of the log's `suspects`, unless one of them names a known fault."""
    if any(suspect.cause != "user-code" for suspect in suspects):
        return None
    for path, good in sorted(working.items(), key=lambda item: item[0] != PADDLE):
        bad = lookup(situation, path)
        # Other packages change their interface on purpose, and then the code has to follow.
        if versions.parse(bad) and not _same(good, bad) and (path == PADDLE or not suspects):
            cause: Cause = "framework-bug" if path == PADDLE else "environment"
            lines = suspects[0].lines if suspects else ()
            return Suspect(EXACT_RANK, cause, _raised(path, good, bad), lines)
    return None


def _same(good: str, bad: str) -> bool:
    return good == bad or (versions.agree(good, bad) and good.count(".") != bad.count("."))


def _raised(path: str, good: str, bad: str) -> Raised:
    name = "Paddle" if path == PADDLE else path.partition(".")[2]
    pin = f"=={good}" if good.count(".") > 1 else f"=={good}.*"
    message = Text(
        f"The ticket says that the job fails with {name} {bad} and works with {good}. "
        "So the cause is a change between these two releases.",
        f"据工单所述，任务在 {name} {bad} 下失败，在 {good} 下正常，因此原因是两个版本之间的改动。",
    )
    advice = Text(f"Use {name} {good} for now.", f"请暂时使用 {name} {good}。")
    cure = Cure(paddle=pin) if path == PADDLE else Cure(install=(name + pin,))
    problem = Problem("error", message, advice, (path,), {"works": good}, cure)
    area: Area = "known-bug" if path == PADDLE else "package"
    return Raised(Rule(ID, area, message, (), lambda _: problem), problem)

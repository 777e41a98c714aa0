"""From a log's hits and facts to its causes, the root cause first."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Callable, Iterable, NamedTuple, Sequence

from compatcheck.base.text import Text
from compatcheck.base.versions import Fit
from compatcheck.facts.environment import Environment
from compatcheck.facts.findings import RANK
from compatcheck.logs.explanation import Cause
from compatcheck.logs.outcome import ended_well
from compatcheck.logs.reasoning.engine import reasoned
from compatcheck.logs.remaining import remaining
from compatcheck.logs.scanning import Hit, Scan
from compatcheck.logs.searching import Excerpt
from compatcheck.logs.weighing import joined, weighed
from compatcheck.matrix.loading import Matrix
from compatcheck.matrix.signatures import CAPTURE, Signature, chosen
from compatcheck.rules.base import Problem, Raised, Rule
from compatcheck.rules.engine import judge
from compatcheck.situation import conditions
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import Situation, situate

# Where a rule's error stands among the signatures. Those below it are symptoms and guesses.
RULE_RANK = 45
# From here up, a message names its own cause and is worth listing beside another.
EXACT_RANK = 60


class Suspect(NamedTuple):
    rank: int
    cause: Cause
    raised: Raised
    lines: tuple[Excerpt, ...]


class Reading(NamedTuple):
    """What a log shows, before any fix is planned."""

    situation: Situation
    suspects: tuple[Suspect, ...]  # the root cause first
    error_line: Excerpt | None
    harmless: tuple[Text, ...]


def diagnose(
    scan: Scan,
    environment: Environment,
    intent: Intent,
    matrix: Matrix,
    shown: Callable[[str], str],
) -> Reading:
    """`shown` makes text that is taken from the log safe to show."""
    situation = situate(environment, intent, matrix)
    hits = [hit for hit in scan.hits if _applies(hit.signature, situation, intent)]
    concluded = [hit for hit in reasoned(scan, situation) if hit.signature.id not in intent.ignore]
    harmless = [hit for hit in hits if hit.signature.cause == "harmless"]
    faults = [hit for hit in hits if hit.signature.cause != "harmless"]
    faults = weighed(joined(faults, concluded), harmless, scan)
    suspects = _suspects(faults, scan, situation, intent, shown)
    error = scan.error_line
    troubles = (*(hit.lines[0] for hit in faults), *([error] if error else []))
    if ended_well(scan.end, max((line.stop for line in troubles), default=0)):
        suspects, error = list(filter(_spoils_a_success, suspects)), None
    blamed = [line for suspect in suspects if suspect.rank != RULE_RANK for line in suspect.lines]
    notes = (hit.signature.message for hit in harmless if not _touches(hit.lines[0], blamed))
    if error and _touches(error, (hit.lines[0] for hit in harmless)) and not suspects:
        error = None
    return Reading(situation, tuple(suspects), error, tuple(notes))


def _spoils_a_success(suspect: Suspect) -> bool:
    """A run can end well on the CPU in place of the GPU, or with kernels that never ran."""
    return suspect.raised.rule.area == "gpu-arch" or suspect.raised.rule.id == "fell-back-to-cpu"


def _applies(signature: Signature, situation: Situation, intent: Intent) -> bool:
    return (
        signature.id not in intent.ignore
        and conditions.holds(signature.when, situation) >= Fit.PARTLY
        and conditions.holds(signature.assumes, situation) is not Fit.NO
        and not any(conditions.holds(one, situation) is Fit.YES for one in signature.unless)
    )


def _touches(line: Excerpt, others: Iterable[Excerpt]) -> bool:
    return any(line.overlaps(other) for other in others)


def _suspects(
    hits: Sequence[Hit],
    scan: Scan,
    situation: Situation,
    intent: Intent,
    shown: Callable[[str], str],
) -> list[Suspect]:
    raised = judge(situation, intent.ignore).raised
    suspects: dict[str, Suspect] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.signature.rank, hit.lines[0].start)):
        signature = hit.signature
        if any(_touches(hit.lines[0], one.lines) for one in suspects.values()):
            continue  # a vaguer reading of a line that is already explained
        exact = _explaining(signature, raised)
        if exact and exact.rule.id in suspects:
            known = suspects[exact.rule.id]
            suspects[exact.rule.id] = known._replace(lines=known.lines + hit.lines)
        elif _is_echo(signature, suspects.values()):
            continue
        elif exact:
            # The log shows that what the rule only warns of has happened.
            severity = min(exact.problem.severity, signature.severity, key=RANK.__getitem__)
            confirmed = Raised(exact.rule, exact.problem._replace(severity=severity))
            rank = max(signature.rank, RULE_RANK + 1)
            suspects[exact.rule.id] = Suspect(rank, _cause(exact), confirmed, hit.lines)
        else:
            suspects[signature.id] = _from_signature(hit, situation, shown)
    errors = [one for one in raised if one.problem.severity == "error"]
    if errors:  # a known fault of the machine leaves no need for a guess at one
        suspects = {
            name: one
            for name, one in suspects.items()
            if one.rank >= RULE_RANK or one.cause == "user-code"
        }
    for one in errors:
        if one.rule.id not in suspects:
            suspects[one.rule.id] = Suspect(RULE_RANK, _cause(one), one, _fact_lines(one, scan))
    return sorted(suspects.values(), key=lambda suspect: -suspect.rank)


def _is_echo(signature: Signature, found: Iterable[Suspect]) -> bool:
    """Whether a message adds nothing to the causes of higher rank: one cause, one diagnosis."""
    areas = {None if one.cause == "user-code" else one.raised.rule.area for one in found}
    vague = signature.rank < EXACT_RANK and signature.severity == "error"
    return signature.area in areas or (vague and bool(areas))


def _explaining(signature: Signature, raised: Sequence[Raised]) -> Raised | None:
    """The rule's finding that is the cause of this message here, if any."""
    # It takes an error to move the blame from the user's code to the machine.
    for severity in ("error",) if signature.cause == "user-code" else ("error", "warning"):
        for name in signature.explained_by:
            for one in raised:
                # Only sites' files in the first format hold patterns.
                named = name == one.rule.area or fnmatchcase(one.rule.id, name)
                if named and one.problem.severity == severity:
                    return one
    return None


def _cause(raised: Raised) -> Cause:
    return "framework-bug" if raised.rule.area == "known-bug" else "environment"


def _fact_lines(raised: Raised, scan: Scan) -> tuple[Excerpt, ...]:
    keys = {path.partition(".")[0] for path in raised.problem.facts}
    lines = {line for key in keys for line in scan.fact_lines.get(key, ())}
    return tuple(sorted(lines, key=lambda line: line.start))


def _from_signature(hit: Hit, situation: Situation, shown: Callable[[str], str]) -> Suspect:
    """Dress a hit as a rule's answer, so that its fix is planned together with theirs."""
    signature = hit.signature
    assert signature.cause != "harmless"

    def filled(text: Text) -> Text:
        both = chosen(text, hit.values)
        en, zh = (CAPTURE.sub(lambda name: shown(hit.values[name[1]]), one) for one in both)
        return conditions.fill(Text(en, zh), situation)

    advice, cure = remaining(filled(signature.fix), signature.cure, situation)
    problem = Problem(
        signature.severity, filled(signature.message), advice, tuple(signature.when), cure=cure
    )
    area = signature.area or "package"  # user code has none; `diagnose` takes it off again
    rule = Rule(signature.id, area, signature.message, signature.sources, lambda _: problem)
    return Suspect(signature.rank, signature.cause, Raised(rule, problem), hit.lines)

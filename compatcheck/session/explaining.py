"""From a scanned log to an Explanation: its facts, its causes, and their fixes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Callable, Iterator

from compatcheck.base.text import Language, printable
from compatcheck.base.versions import Fit
from compatcheck.facts.environment import Environment
from compatcheck.logs.diagnosis import diagnose
from compatcheck.logs.explanation import Diagnosis, Explanation
from compatcheck.logs.merging import fill_in, merge
from compatcheck.logs.questions import questions
from compatcheck.logs.scanning import Scan
from compatcheck.logs.tickets.regression import regression
from compatcheck.matrix.loading import Matrix
from compatcheck.rules.engine import judge
from compatcheck.session import privacy
from compatcheck.session.checking import findings_for
from compatcheck.situation.conditions import holds, unknown_paths
from compatcheck.situation.intent import Intent
from compatcheck.situation.saved import with_saved
from compatcheck.situation.situating import Situation

if TYPE_CHECKING:
    from compatcheck.logs.submission import Submission
    from compatcheck.logs.tickets.ticket import Ticket

_MOST_LINES = 4


def explain_submission(
    submission: Submission,
    machine: Environment | None,
    intent: Intent,
    matrix: Matrix,
    language: Language,
) -> Explanation:
    """What was printed counts before a `machine` or a report, and those before what is stated."""
    scan, ticket, report = submission
    redactor = privacy.redactor(live=False)
    if report and machine is None:
        machine = redactor.environment(report.environment)
        intent = with_saved(intent, report, matrix)
    if machine is None:
        intent = intent._replace(device=intent.device or ticket.device)
    scan = scan._replace(environment=redactor.environment(scan.environment))
    known = fill_in(machine or Environment(), ticket.environment)
    return explain_scan(scan, known, intent, matrix, language, redactor.text, ticket)


def explain_scan(
    scan: Scan,
    machine: Environment,
    intent: Intent,
    matrix: Matrix,
    language: Language,
    redact: Callable[[str], str],
    ticket: Ticket | None = None,
) -> Explanation:
    """`redact` is applied to all text that is taken from the log."""

    def shown(text: str) -> str:
        return printable(redact(text))

    # The redactor learns a name from a frame's /home/NAME, and then hides it in /data/NAME too.
    redact(" ".join(dict.fromkeys(re.findall(r'File "([^"\n]{1,200})', scan.passage.text)))[:4000])
    environment = merge(machine, scan.environment)
    reading = diagnose(scan, environment, intent, matrix, shown)
    suspects = reading.suspects
    found = ticket and regression(ticket.working, suspects, reading.situation)
    suspects = (found,) if found else suspects
    raised = [one.raised for one in suspects]
    findings = findings_for(raised, reading.situation, language, intent.ignore)
    diagnoses = []
    for suspect, finding in zip(suspects, findings):
        lines = dict.fromkeys(shown(line.text) for line in suspect.lines[:_MOST_LINES])
        finding = finding._replace(
            area=None if suspect.cause == "user-code" else finding.area,
            evidence={**finding.evidence, "log": list(lines)},
        )
        diagnoses.append(Diagnosis(suspect.cause, finding))
    explanation = Explanation(
        tuple(diagnoses),
        environment,
        shown(reading.error_line.text) if reading.error_line else None,
        tuple(note.say(language) for note in reading.harmless),
        matrix.date,
    )
    if diagnoses or not ticket:
        return explanation
    if not (reading.error_line or ticket.language or ticket.has_picture):
        return explanation  # the log of a run that went well raises no question
    situation = reading.situation
    warned = [
        one for one in judge(situation, intent.ignore).raised if one.problem.severity != "info"
    ]
    return explanation._replace(
        warnings=findings_for(warned, situation, language, intent.ignore),
        questions=questions(
            situation,
            _deciding(scan, situation),
            language,
            has_error=bool(reading.error_line),
            has_picture=ticket.has_picture,
        ),
    )


def _deciding(scan: Scan, situation: Situation) -> Iterator[str]:
    """The unknown facts that keep a match in the log from being a diagnosis."""
    for signature in sorted((hit.signature for hit in scan.hits), key=lambda one: -one.rank):
        if signature.cause != "harmless" and holds(signature.when, situation) is Fit.UNKNOWN:
            yield from unknown_paths(signature.when, situation)

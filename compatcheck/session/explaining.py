"""From a scanned log to an Explanation: its facts, its causes, and their fixes."""

from __future__ import annotations

from typing import Callable

from compatcheck.base.text import Language, printable
from compatcheck.facts.environment import Environment
from compatcheck.logs.diagnosis import diagnose
from compatcheck.logs.explanation import Diagnosis, Explanation
from compatcheck.logs.merging import merge
from compatcheck.logs.scanning import Scan
from compatcheck.matrix.loading import Matrix
from compatcheck.session.checking import findings_for
from compatcheck.situation.intent import Intent

_MOST_LINES = 4


def explain_scan(
    scan: Scan,
    machine: Environment,
    intent: Intent,
    matrix: Matrix,
    language: Language,
    redact: Callable[[str], str],
) -> Explanation:
    """`redact` is applied to all text that is taken from the log."""

    def shown(text: str) -> str:
        return printable(redact(text))

    environment = merge(machine, scan.environment)
    reading = diagnose(scan, environment, intent, matrix, shown)
    raised = [one.raised for one in reading.suspects]
    findings = findings_for(raised, reading.situation, language, intent.ignore)
    diagnoses = []
    for suspect, finding in zip(reading.suspects, findings):
        lines = dict.fromkeys(shown(line.text) for line in suspect.lines[:_MOST_LINES])
        finding = finding._replace(
            area=None if suspect.cause == "user-code" else finding.area,
            evidence={**finding.evidence, "log": list(lines)},
        )
        diagnoses.append(Diagnosis(suspect.cause, finding))
    return Explanation(
        tuple(diagnoses),
        environment,
        shown(reading.error_line.text) if reading.error_line else None,
        tuple(note.say(language) for note in reading.harmless),
        matrix.date,
    )

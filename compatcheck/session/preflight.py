"""The part of the preflight that checks, steered by the COMPATCHECK_* variables."""

from __future__ import annotations

import contextlib
import os
import sys

from compatcheck.base.errors import InputError
from compatcheck.base.text import Language, printable
from compatcheck.facts.findings import Report
from compatcheck.probes.host import Host
from compatcheck.probes.interpreter import running_job
from compatcheck.session import live
from compatcheck.session.api import IncompatibleEnvironment
from compatcheck.session.checking import evaluate
from compatcheck.session.options import load_matrix
from compatcheck.session.output import format_of, language_for, save, show
from compatcheck.situation.intent import intent_from


def _setting(name: str) -> str:
    # cmd's `set NAME=value && ...` leaves a space at the end.
    return os.environ.get(f"COMPATCHECK_{name}", "").strip()


def run_check(*, speaks: bool, strict: bool) -> IncompatibleEnvironment | None:
    """Returns the exception that a strict preflight is to raise."""
    language = language_for(sys.stderr, None)
    output = _setting("OUTPUT") if speaks else ""
    try:
        matrix = load_matrix(_setting("MATRIX"))
        intent = intent_from(_setting("DEVICE"), _setting("WORKLOAD"), [_setting("IGNORE")], matrix)
    except InputError as error:
        # A mistyped setting must not switch the check off.
        _complain(error, language, speaks)
        matrix = load_matrix(None)
        intent = intent_from(None, None, [_setting("IGNORE")], matrix)
    environment = live.observe(Host.here(), running_job(), matrix)
    report = evaluate(environment, intent, matrix, language, notes=bool(output or strict))
    refused = strict and report.status == "error"
    if speaks and report.status != "ok":
        from compatcheck.render.check import preflight_page

        with contextlib.suppress(OSError, ValueError, AttributeError):  # no stderr, or a closed one
            show(preflight_page(report, language), sys.stderr)
    if output:
        _save(report, output, language)
    return IncompatibleEnvironment(report) if refused else None


def _save(report: Report, output: str, language: Language) -> None:
    from compatcheck.render.check import check_result

    try:
        save(check_result(report, language), output, format_of(output) or "json")
    except InputError as error:
        _complain(error, language, speaks=True)


def _complain(error: InputError, language: Language, speaks: bool) -> None:
    if speaks:
        print(f"compatcheck: {printable(error.text.say(language))}", file=sys.stderr)

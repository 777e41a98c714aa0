"""The functions that `compatcheck` exports."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING, Iterable

from compatcheck.base.text import printable
from compatcheck.facts.environment import Environment
from compatcheck.facts.findings import Report
from compatcheck.probes.host import Host
from compatcheck.probes.interpreter import running_job
from compatcheck.session import live
from compatcheck.session.checking import evaluate
from compatcheck.session.options import load_matrix, locale_language
from compatcheck.situation.intent import intent_from

if TYPE_CHECKING:
    from compatcheck.logs.explanation import Explanation


class IncompatibleEnvironment(RuntimeError):
    """The check found an error. `report` holds all of it."""

    def __init__(self, report: Report) -> None:
        errors = (one for one in report.findings if one.severity == "error")
        lines = (
            line
            for one in errors
            for line in (f"[{one.id}] {one.message} {one.fix.text}", *one.fix.commands)
        )
        super().__init__("\n".join(map(printable, lines)))
        self.report = report

    def __reduce__(self) -> tuple[type[IncompatibleEnvironment], tuple[Report]]:
        return type(self), (self.report,)


def check(
    device: str = "auto",
    workload: str | None = None,
    *,
    ignore: Iterable[str] = (),
    matrix: str | os.PathLike[str] | None = None,
) -> Report:
    """Check the running interpreter. Prints nothing; raises ValueError for a bad argument."""
    loaded = load_matrix(matrix)
    intent = intent_from(device, workload, ignore, loaded)
    environment = live.observe(Host.here(), running_job(), loaded)
    return evaluate(environment, intent, loaded, locale_language())


def require(
    device: str = "auto",
    workload: str | None = None,
    *,
    ignore: Iterable[str] = (),
    matrix: str | os.PathLike[str] | None = None,
) -> Report:
    """As `check`, but raise IncompatibleEnvironment if there is an error."""
    report = check(device, workload, ignore=ignore, matrix=matrix)
    if report.status == "error":
        raise IncompatibleEnvironment(report)
    return report


def explain(text: str, *, device: str = "auto", workload: str | None = None) -> Explanation:
    """Diagnose a log from its own lines and facts. The machine is not probed."""
    from compatcheck.logs.scanning import scan
    from compatcheck.session.explaining import explain_scan

    matrix = load_matrix(None)
    intent = intent_from(device, workload, (), matrix)
    redactor = live.redactor()
    scanned = scan(io.BytesIO(text.encode(errors="replace")), matrix)
    scanned = scanned._replace(environment=redactor.environment(scanned.environment))
    return explain_scan(scanned, Environment(), intent, matrix, locale_language(), redactor.text)

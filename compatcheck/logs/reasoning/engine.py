"""Run each line of reasoning, and give its conclusion the form of a signature's hit."""

from __future__ import annotations

from typing import Iterator

from compatcheck.logs.reasoning.base import Conclusion, Scene
from compatcheck.logs.reasoning.blame import failed_download, failed_import, owner_at_fault
from compatcheck.logs.reasoning.frozen import left_out_of_program
from compatcheck.logs.reasoning.imports import missing_module, stray_file
from compatcheck.logs.reasoning.installers import installer_failed
from compatcheck.logs.reasoning.missing_names import missing_name
from compatcheck.logs.scanning import Hit, Scan
from compatcheck.logs.searching import Excerpt
from compatcheck.matrix.signatures import chosen
from compatcheck.situation.situating import Situation

_ABOUT_EXCEPTIONS = (
    left_out_of_program,
    stray_file,
    missing_name,
    missing_module,
    failed_download,
    failed_import,
    owner_at_fault,
)
_LAST_FEW = 3


def reasoned(scan: Scan, situation: Situation) -> list[Hit]:
    entries = {one.id: one for one in situation.matrix.signatures}
    hits = []
    for conclusion, line in _conclusions(scan, Scene(situation, scan.passage.text)):
        entry, values = entries[conclusion.id], conclusion.values
        if entry.match:  # a site has put a signature of its own in this one's place
            continue
        signature = entry._replace(
            message=chosen(entry.message, values),
            fix=chosen(entry.fix, values),
            cure=conclusion.cure,
        )
        hits.append(Hit(signature, (line,), values))
    return hits


def _conclusions(scan: Scan, scene: Scene) -> Iterator[tuple[Conclusion, Excerpt]]:
    if installer := installer_failed(scene):
        yield installer, scan.passage.line(installer.at or 0)
    for failure in (*scan.chain[:_LAST_FEW], *scan.chain[_LAST_FEW:][-1:]):  # and the first
        found = next(filter(None, (reason(failure, scene) for reason in _ABOUT_EXCEPTIONS)), None)
        if found:
            yield found, scan.passage.line(failure.at)

"""Putting the signatures' hits and the conclusions of reasoning on one scale."""

from __future__ import annotations

import re
from typing import Sequence

from compatcheck.base.text import sentences
from compatcheck.logs.outcome import kept_training
from compatcheck.logs.scanning import Hit, Scan
from compatcheck.matrix.entries import Cure

_NAMES_A_CAUSE = 46  # below this rank, a hit is a symptom or a guess
_SURVIVED_RANK = 10
_FAILED_IMPORT = re.compile(r"No module named|cannot import name")
_WARNING = re.compile(r"Warning\b|WARNING|^W\d{4} ")
# Paddle only warns of these, and fails later with a message that hides them.
_FAILS_LATER = ("gpu-arch", "driver", "cuda-library", "cpu")
# What a failed download can turn into. None is the job's own code or data.
_AFTER_A_DOWNLOAD = (None, "network", "files", "package", "install", "python", "os")


def joined(hits: Sequence[Hit], concluded: Sequence[Hit]) -> list[Hit]:
    """Where a signature and reasoning agree on a line, one hit says what both know."""
    merged, alone = list(hits), []
    for conclusion in concluded:
        agreeing = [
            (hit.signature.rank, at)
            for at, hit in enumerate(merged)
            if hit.signature.area == conclusion.signature.area
            and hit.signature.rank >= _NAMES_A_CAUSE
            and hit.lines[0].overlaps(conclusion.lines[0])
        ]
        if agreeing:
            at = max(agreeing)[1]
            merged[at] = _both(merged[at], conclusion)
        else:
            alone.append(conclusion)
    return [*alone, *merged]


def _both(hit: Hit, conclusion: Hit) -> Hit:
    known, reasoned = hit.signature, conclusion.signature
    more_exact = reasoned.rank > known.rank or "pin" in conclusion.values
    if more_exact and known.cure == Cure():
        known = known._replace(message=reasoned.message, fix=reasoned.fix, cure=reasoned.cure)
    elif {"asker", "package", "file"}.intersection(
        conclusion.values
    ):  # the signature does not say who was hit
        known = known._replace(message=sentences([known.message, reasoned.message]))
    values = {**hit.values, **conclusion.values}
    return Hit(known._replace(rank=max(known.rank, reasoned.rank)), hit.lines, values)


def weighed(hits: Sequence[Hit], harmless: Sequence[Hit], scan: Scan) -> list[Hit]:
    """An error that the run survived becomes a warning, which ranks below every error."""
    # A check for updates may fail in the same words as a download.
    hits = [
        hit
        for hit in hits
        if hit.signature.area != "network"
        or not any(hit.lines[0].overlaps(one.lines[0]) for one in harmless)
    ]
    start = scan.passage.place(scan.chain[-1].start) if scan.chain else None
    fatal = [hit for hit in hits if start is not None and hit.lines[0].stop > start]
    worst = max(fatal, key=lambda hit: hit.signature.rank, default=None)

    def weigh(hit: Hit) -> Hit:
        if hit.signature.rank <= _SURVIVED_RANK or not _survived(
            hit, None if hit in fatal else worst, scan
        ):
            return hit
        return hit._replace(
            signature=hit.signature._replace(
                rank=_SURVIVED_RANK, severity="warning", explained_by=()
            )
        )

    return list(map(weigh, hits))


def _survived(hit: Hit, fatal: Hit | None, scan: Scan) -> bool:
    area, line = hit.signature.area, hit.lines[0]
    if area != "gpu-arch" and kept_training(scan.end.between(line.stop)):
        return True
    if not fatal or fatal.signature.rank < _NAMES_A_CAUSE or not hit.signature.match:
        return False
    if area == "network":
        return fatal.signature.area not in _AFTER_A_DOWNLOAD
    if _FAILED_IMPORT.search(scan.chain[0].message):
        return area != "install"  # a damaged Paddle fails in several ways, one after another
    return area not in _FAILS_LATER and bool(_WARNING.search(line.text))

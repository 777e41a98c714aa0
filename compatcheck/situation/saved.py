"""The intent that a saved report brings."""

from __future__ import annotations

from compatcheck.formats.reports import Saved
from compatcheck.matrix.loading import Matrix
from compatcheck.situation.intent import Intent, intent_from


def with_saved(intent: Intent, saved: Saved, matrix: Matrix) -> Intent:
    """A report's device and workload apply where flags name none."""
    device = saved.device if saved.device_chosen else None  # else it follows from the facts again
    own = intent_from(device, None, saved.ignored, matrix)
    if not intent.workload:
        intent = intent._replace(workload=saved.workload, workload_version=saved.workload_version)
    ignore = tuple(dict.fromkeys((*own.ignore, *intent.ignore)))
    return intent._replace(device=intent.device or own.device, ignore=ignore)

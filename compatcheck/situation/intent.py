"""What the user means to do, from flags, variables or arguments."""

from __future__ import annotations

from typing import Iterable, NamedTuple

from compatcheck.base.errors import require_choice
from compatcheck.matrix.entries import Device
from compatcheck.matrix.loading import Matrix

_DEVICES: dict[str, Device | None] = {"auto": None, "cpu": "cpu", "gpu": "gpu"}


class Intent(NamedTuple):
    device: Device | None = None  # None is auto
    workload: str | None = None
    ignore: tuple[str, ...] = ()


def intent_from(
    device: str | None, workload: str | None, ignore: Iterable[str], matrix: Matrix
) -> Intent:
    device = (device or "auto").strip().lower()
    require_choice("device", device, _DEVICES)
    workload = (workload or "").strip().lower() or None
    if workload:
        require_choice("workload", workload, [suite.id for suite in matrix.suites])
    listed = [ignore] if isinstance(ignore, str) else ignore
    names = (name for one in listed for name in one.replace(",", " ").split())
    return Intent(_DEVICES[device], workload, tuple(dict.fromkeys(names)))

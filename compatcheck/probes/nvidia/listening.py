"""Waits for a child for as long as it keeps answering."""

from __future__ import annotations

import contextlib
import math
import queue
import subprocess
import threading
import time
from typing import IO, Callable, NamedTuple, Sequence

from compatcheck.probes.host import DEADLINE_SECONDS, Host, stop

_LAST_WORDS = 1.0  # seconds for a child to end. One that is stuck in the kernel outlives a kill


class Heard(NamedTuple):
    output: str
    errors: str
    returncode: int | None  # None: it was stopped
    fell_silent: bool = False  # else it was stopped because the wait was over
    seconds: float = 0  # the limit that stopped it


def listen(host: Host, argv: Sequence[str], patience: float, wait: float | None) -> Heard:
    """Each line restarts `patience`. Both limits count from the first line, after Python starts."""
    child = host.start(argv)
    coming: queue.Queue[bytes] = queue.Queue()
    lines: list[bytes] = []
    errors: list[bytes] = []
    _pump(child.stdout, coming.put)
    complaints = _pump(child.stderr, errors.append)
    end, left, ended = math.inf, math.inf, False
    try:
        with contextlib.suppress(queue.Empty):
            while line := coming.get(timeout=min(patience, left) if lines else DEADLINE_SECONDS):
                if not lines and wait is not None:
                    end = time.monotonic() + wait
                lines.append(line)
                left = max(end - time.monotonic(), 0)
            ended = True
    finally:
        if not (ended and _has_ended(child)):
            stop(child)
            _has_ended(child)
    complaints.join(_LAST_WORDS if ended else 0)
    output, said = (b"".join(one).decode(errors="replace") for one in (lines, errors))
    if ended:
        return Heard(output, said, child.returncode or 0)
    silent = patience <= left
    return Heard(output, said, None, silent, patience if silent else wait or 0)


def _pump(stream: IO[bytes] | None, deliver: Callable[[bytes], object]) -> threading.Thread:
    """Delivers each line, then an empty one."""

    def run() -> None:
        if stream:
            with stream:
                for line in stream:
                    deliver(line)
        deliver(b"")

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def _has_ended(child: subprocess.Popen[bytes]) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(_LAST_WORDS)
    return child.returncode is not None

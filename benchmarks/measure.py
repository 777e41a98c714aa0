"""The wall time, processor time and peak memory of whole processes."""

from __future__ import annotations

import subprocess
import sys
from typing import Collection, Mapping, NamedTuple, Sequence

# A child's peak starts at its parent's size, so a small process starts those that are measured.
_STARTER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
ranks, argv = int(sys.argv[1]), sys.argv[2:]
variables = [{**os.environ, "LOCAL_RANK": str(rank)} for rank in range(ranks)] or [os.environ]
start = time.perf_counter()
children = [os.posix_spawn(argv[0], argv, one, file_actions=quiet) for one in variables]
_, statuses, usages = zip(*(os.wait4(child, 0) for child in children))
print(time.perf_counter() - start, max(one.ru_maxrss for one in usages) / 1024)
print(sum(one.ru_utime + one.ru_stime for one in usages), max(statuses) >> 8 or max(statuses))
"""


class Measurement(NamedTuple):
    seconds: float
    mib: float  # the largest of the processes and their children
    cpu_seconds: float  # of them all


def measure(
    argv: Sequence[object],
    variables: Mapping[str, str] | None = None,
    folder: str | None = None,
    exit_code: int | Collection[int] = 0,
    ranks: int = 0,
) -> Measurement:
    """With `ranks`, so many start at once, as a launcher starts them."""
    starter = [sys.executable, "-S", "-c", _STARTER, str(ranks), *map(str, argv)]
    *figures, code = subprocess.check_output(starter, env=variables, cwd=folder).split()
    if int(code) not in ([exit_code] if isinstance(exit_code, int) else exit_code):
        raise RuntimeError(f"{argv} ended with {int(code)}, so its time would mean nothing")
    return Measurement(*map(float, figures))

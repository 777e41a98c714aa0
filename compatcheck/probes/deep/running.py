"""--deep: runs target/trials.py in the checked interpreter, and watches for crashes and hangs."""

from __future__ import annotations

import contextlib
import json
import queue
import re
import subprocess
import tempfile
import threading
import time
from collections import deque
from typing import IO, Any, Callable, Iterator, Literal, NamedTuple, Sequence

from compatcheck.facts.trials import Trial
from compatcheck.probes.children import trials
from compatcheck.probes.host import Host, Interpreter, describe_exit, stop

COMPUTATIONS = ("round-trip", "matmul", "convolution", "backward")
_PREPARATIONS = ("import", "select")  # each child's first steps
_DETAIL_LENGTH = 400
_NAMES_AN_ERROR = re.compile(r"Error\b|Cannot|Could not|Invalid|error:|what\(\)")


class Limits(NamedTuple):
    """In seconds. Generous, because a first import from a cold or shared disk reads gigabytes."""

    to_import: float = 120
    per_trial: float = 60
    in_all: float = 600  # no further child is started after this


def run_trials(
    host: Host,
    interpreter: Interpreter,
    devices: Sequence[str],
    reproducers: Sequence[str],
    progress: Callable[[str], None],
    limits: Limits = Limits(),  # noqa: B008
) -> tuple[Trial, ...]:
    """The import, the computations on each device, then the reproducers, which use the CPU.

    A trial that could not be made is left out: all after a failed import, all but the first on a
    device that cannot be selected, and a reproducer that fails short of its fault.
    """
    # One child for each device, because a CUDA error can spoil all later work in its process.
    plan = {device: list(COMPUTATIONS) for device in devices}
    plan["cpu"] = [*plan.pop("cpu", ()), *reproducers]
    give_up = time.monotonic() + limits.in_all
    lifetime = int(max(limits.to_import, limits.per_trial)) + 5
    results: list[Trial] = []

    def announce(name: str, device: str) -> None:
        if name == "import" and not results:
            progress("import cpu")
        elif name not in _PREPARATIONS:
            progress(f"{name} {device}")

    with tempfile.TemporaryDirectory(prefix="compatcheck-") as scratch:
        script = [interpreter.executable, trials.__file__, scratch, str(lifetime)]
        for device, pending in plan.items():
            # After a crash or a hang, a new child takes over what is pending.
            while not results or (pending and time.monotonic() < give_up):
                with _Child(host, [*script, device, *pending]) as child:
                    for step in _watch(child, device, tuple(pending), limits, announce):
                        results += _settle(step, pending, is_first=not results)
                if results[0].outcome != "passed":
                    return tuple(results)
    return tuple(results)


def _settle(step: Trial, pending: list[str], is_first: bool) -> list[Trial]:
    """Take off `pending` what this step decides, and return what is to be reported of it."""
    if is_first:
        return [step._replace(device="cpu")]
    if step.name not in _PREPARATIONS:
        pending.remove(step.name)
        return [] if step.outcome == trials.INCONCLUSIVE else [step]
    if step.outcome == "passed":
        return []
    blocked = [step._replace(name=name) for name in pending[:1] if name in COMPUTATIONS]
    pending.clear()
    return blocked


def _watch(
    child: _Child,
    device: str,
    names: Sequence[str],
    limits: Limits,
    announce: Callable[[str, str], None],
) -> Iterator[Trial]:
    """The outcome of each step in turn, up to the one that ends the child."""
    for name in (*_PREPARATIONS, *names):
        announce(name, device)
        deadline = limits.to_import if name == "import" else limits.per_trial
        message = child.next_message(deadline)
        if message is None:
            yield Trial(name, device, *_ending(child, deadline))
            return
        outcome, detail = message
        yield Trial(name, device, outcome, _one_line(detail))
        if name in _PREPARATIONS and outcome != "passed":
            return


def _ending(child: _Child, deadline: float) -> tuple[Literal["hung", "crashed"], str]:
    if child.returncode is None:
        return "hung", f"no answer in {deadline:g} s"
    words = filter(None, [describe_exit(child.returncode), child.last_words()])
    return "crashed", _one_line(": ".join(words))


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_DETAIL_LENGTH]


class _Child:
    """A running trials.py. Threads read its pipes, as Windows cannot wait on one for a time."""

    def __init__(self, host: Host, command: Sequence[str]) -> None:
        self.returncode: int | None = None
        self._process = host.start(command, {"PYTHONDONTWRITEBYTECODE": "1"})
        self._messages: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._errors: deque[str] = deque(maxlen=100)
        self._error_reader = threading.Thread(target=self._read_errors, daemon=True)
        self._error_reader.start()
        threading.Thread(target=self._read_messages, daemon=True).start()

    def __enter__(self) -> _Child:
        return self

    def __exit__(self, *exception: object) -> None:
        stop(self._process)
        self._wait(1)  # a process that is stuck inside the kernel outlives even a kill

    def next_message(self, deadline: float) -> Any:
        """The next [outcome, detail]; None once the child has ended or fallen silent."""
        with contextlib.suppress(queue.Empty):
            if message := self._messages.get(timeout=deadline):
                return json.loads(message)
            self._wait(deadline)
        self.returncode = self._process.poll()
        return None

    def last_words(self) -> str:
        """The last line on standard error that names an error, for much of it is a C++ trace."""
        self._error_reader.join(1)
        return next(filter(_NAMES_AN_ERROR.search, reversed(self._errors.copy())), "")

    def _wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def _read_messages(self) -> None:
        for line in _lines(self._process.stdout):
            if line.startswith(trials.MARK):
                self._messages.put(line[len(trials.MARK) :])
        self._messages.put(None)

    def _read_errors(self) -> None:
        for line in _lines(self._process.stderr):
            self._errors.append(line)


def _lines(pipe: IO[bytes] | None) -> Iterator[str]:
    assert pipe is not None
    with pipe:
        for line in pipe:
            yield line.decode(errors="replace")

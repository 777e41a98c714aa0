"""Passing a job's output on as it comes, and keeping the end of it."""

from __future__ import annotations

import contextlib
import os
import select
import subprocess
import sys
import threading

TAIL_BYTES = 256 << 10
_CHUNK = 64 << 10
_QUIET_SECONDS = 0.2
# No pipe holds more, so whatever follows the job's end comes from a process that it left behind.
_MOST_AFTER_END = 1 << 20


class Relay:
    """Stands for one of our streams. The job writes to `inlet`: a terminal, if ours is one."""

    def __init__(self, target: int) -> None:
        self._target = target
        self._terminal = sys.platform != "win32" and os.isatty(target)
        self._outlet, self.inlet = _terminal_like(target) if self._terminal else os.pipe()
        self._tail = bytearray()
        self._count = 0
        self._last: int | None = None  # set at the job's end: the count at which to stop
        self._writing = threading.Lock()
        self._thread = threading.Thread(target=self._copy, daemon=True)
        self.resize()

    def start(self) -> None:
        os.close(self.inlet)
        self._thread.start()

    def resize(self) -> None:
        if sys.platform != "win32" and self._terminal:
            import fcntl
            import termios

            with contextlib.suppress(OSError):
                size = fcntl.ioctl(self._target, termios.TIOCGWINSZ, bytes(8))
                fcntl.ioctl(self._outlet, termios.TIOCSWINSZ, size)

    def finish(self) -> bytes:
        """Wait until all that the job wrote has gone out, however slow our reader is."""
        self._last = self._count + _MOST_AFTER_END
        if sys.platform != "win32":
            self._thread.join()
        seen = -1
        # Windows cannot wait on a pipe, so the thread may be stuck reading one that stays open.
        while self._thread.is_alive() and seen != self._count:
            with self._writing:
                seen = self._count
            self._thread.join(5 * _QUIET_SECONDS)
        tail = bytes(self._tail[-TAIL_BYTES:])
        return tail if self._count <= TAIL_BYTES else tail.partition(b"\n")[2] or tail

    def _copy(self) -> None:
        # A terminal's end shows as an error. If our reader has gone, closing tells the job so.
        with contextlib.suppress(OSError):
            while self._has_more():
                data = os.read(self._outlet, _CHUNK)
                if not data:
                    break
                with self._writing:
                    self._keep(data)
                    self._send(data)
            else:
                self._hand_over()
        os.close(self._outlet)

    def _has_more(self) -> bool:
        while self._last is None or self._count < self._last:
            ended = self._last is not None
            wait = 0 if ended else _QUIET_SECONDS
            if sys.platform == "win32" or select.select([self._outlet], [], [], wait)[0]:
                return True
            if ended:
                break
        return False

    def _keep(self, data: bytes) -> None:
        self._count += len(data)
        self._tail += data
        del self._tail[:-TAIL_BYTES]

    def _send(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(self._target, data) :]
            except BlockingIOError:  # whoever shares the stream made it non-blocking
                select.select([], [self._target], [])

    def _hand_over(self) -> None:
        """A process that outlives the job would die at its next write if nobody read it."""
        if sys.platform != "win32":
            streams = {"stdin": self._outlet, "stdout": self._target, "stderr": subprocess.DEVNULL}
            subprocess.Popen(["cat"], **streams)  # type: ignore[call-overload]


def _terminal_like(target: int) -> tuple[int, int]:
    assert sys.platform != "win32"
    import termios

    outlet, inlet = os.openpty()
    modes = termios.tcgetattr(target)
    modes[1] &= ~termios.OPOST  # our own terminal turns newlines into CR LF
    termios.tcsetattr(inlet, termios.TCSANOW, modes)
    return outlet, inlet

"""What only a whole process needs: streams that the shell closed, and a fault of our own."""

from __future__ import annotations

import errno
import io
import os
import sys
from typing import NoReturn

from compatcheck.cli.main import main
from compatcheck.session.output import write


class _Closed(io.RawIOBase):
    """Python has None for a closed stream. This one fails when it is used, as a file would."""

    def readable(self) -> bool:
        return True

    writable = readable

    def _refuse(self, data: object) -> NoReturn:
        raise OSError(errno.EBADF, "the stream is closed")

    readinto = write = _refuse


def finish() -> int:
    """Run the command, and give its exit code."""
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_Closed()))  # type: ignore[unreachable,unused-ignore]
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(_Closed(), write_through=True)  # type: ignore[type-var,unused-ignore]
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    try:
        return main()
    except Exception:
        import traceback

        # People post this too, so it is redacted like all else.
        write(f"compatcheck: a bug of its own:\n{traceback.format_exc()}", sys.stderr)
        return 2

"""What a job wrote to a Windows console, read back from the screen: the job keeps the real one."""

from __future__ import annotations

import struct
import sys

_MOST_ROWS = 2000


def read_screen(descriptor: int) -> list[str] | None:
    """The lines above the cursor, and its own; None if this is no Windows console."""
    if sys.platform != "win32":
        return None
    import ctypes
    import msvcrt

    kernel = ctypes.WinDLL("kernel32")
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
    info = ctypes.create_string_buffer(22)  # CONSOLE_SCREEN_BUFFER_INFO
    if not kernel.GetConsoleScreenBufferInfo(handle, info):
        return None
    width, _, _, cursor_row = struct.unpack_from("4h", info.raw)
    rows = []
    for row in range(max(0, cursor_row - _MOST_ROWS), cursor_row + 1):
        text, count = ctypes.create_unicode_buffer(width + 1), ctypes.c_ulong()
        # A COORD is passed by value: two shorts, the column first.
        kernel.ReadConsoleOutputCharacterW(handle, text, width, row << 16, ctypes.byref(count))
        rows.append(text[: count.value])
    return unwrapped(rows)


def unwrapped(rows: list[str]) -> list[str]:
    """A row that is written to its last cell, or to the one before, goes on in the next."""
    text = "".join(row if row[-2:].strip() else row.rstrip() + "\n" for row in rows)
    return text.rstrip("\n").split("\n")


def written_since(before: list[str], after: list[str]) -> list[str]:
    """The screen may have scrolled. An earlier run's error must not be taken for this one's."""
    overlaps = (size for size in range(len(before), 0, -1) if before[-size:] == after[:size])
    return after[next(overlaps, 0) :]

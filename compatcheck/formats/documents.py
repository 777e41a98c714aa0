"""Reading a small text file that a person saved: a report, a ticket or a site's matrix."""

from __future__ import annotations

import json
import sys

from compatcheck.base.errors import InputError, file_error

LARGEST_MIB = 16


def read_text(name: str) -> str:
    """The text of a file, or of standard input for `-`. It may be UTF-8 or UTF-16."""
    limit = LARGEST_MIB << 20
    try:
        if name == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with open(name, "rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise file_error(name, error) from None
    if len(data) > limit:
        raise InputError(
            f"{name}: larger than {LARGEST_MIB} MiB", f"{name}：超过 {LARGEST_MIB} MiB"
        )
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise InputError(
            f"{name}: not UTF-8 or UTF-16 text; save it as UTF-8",
            f"{name}：不是 UTF-8 或 UTF-16 文本，请另存为 UTF-8",
        ) from None

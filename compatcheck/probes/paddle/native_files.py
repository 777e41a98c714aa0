"""Where Paddle's native files lie, and opening such a file for its headers."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Iterator

from compatcheck.facts.environment import Paddle
from compatcheck.formats import elf
from compatcheck.formats.binary import FormatError, Reader
from compatcheck.formats.elf import Elf
from compatcheck.formats.pe import Pe

UNREADABLE = (OSError, FormatError)

_TEXT_READ = 2**18
_CORES = ("base/libpaddle", "fluid/libpaddle", "fluid/core_avx", "fluid/core_noavx", "fluid/core")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    if not os.path.isfile(path):  # opening a pipe would block
        raise FileNotFoundError(path)
    with open(path, "rb", buffering=0) as stream:
        yield Reader(stream)


def parse(reader: Reader) -> Elf | Pe:
    return Elf(reader) if reader.read(0, len(elf.MAGIC)) == elf.MAGIC else Pe(reader)


def text_of(path: Path) -> str:
    """The beginning of a header or a version file; empty if it cannot be read."""
    try:
        with reading(path) as reader:
            return reader.read_up_to(0, _TEXT_READ).decode(errors="replace")
    except UNREADABLE:
        return ""


def matching(folder: Path, pattern: str) -> list[Path]:
    """Like a sorted glob, but a folder that cannot be read is empty."""
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []


def cores(paddle: Paddle) -> list[Path]:
    """The compiled modules, the one that Paddle prefers first. Only old wheels have two."""
    if not paddle.path:
        return []
    paths = (Path(paddle.path, core + suffix) for core in _CORES for suffix in (".so", ".pyd"))
    return [path for path in paths if os.path.isfile(path)]


def kernel_libraries(paddle: Paddle) -> list[Path]:
    """The core, and the phi libraries into which releases from 2.6 on move its kernels."""
    if not paddle.path:
        return []
    bundled = Path(paddle.path, "libs")
    return [*cores(paddle)[:1], *matching(bundled, "libphi*.so"), *matching(bundled, "phi*.dll")]

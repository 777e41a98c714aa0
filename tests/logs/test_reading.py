"""Logs as they are really saved, and logs longer than a block."""

from __future__ import annotations

import gzip
import io
import tracemalloc
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compatcheck.base.errors import InputError
from compatcheck.logs import reading
from compatcheck.logs.reading import BLOCK, MARGIN
from compatcheck.logs.scanning import scan
from tests.logs import MATRIX, STEP, explained, ids, lines, scanned

PAGING = "OSError: 页面文件太小，无法完成操作。"
OUT_OF_MEMORY = "Out of memory error on GPU 0. Cannot allocate 98MB memory on GPU 0"
QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)


class Pipe(io.RawIOBase):
    """Gives one piece of data many times, and cannot seek."""

    def __init__(self, piece: bytes, times: int) -> None:
        self.piece, self.left, self.position = piece, len(piece) * times, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.piece[self.position : self.position + min(len(buffer), self.left)]
        buffer[: len(data)] = data
        self.left -= len(data)
        self.position = (self.position + len(data)) % len(self.piece)
        return len(data)


@pytest.mark.parametrize("steps", [0, 3 * BLOCK // len(STEP)], ids=["short", "late"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "gb18030"])
def test_chinese_is_read_in_each_encoding(encoding: str, steps: int) -> None:
    explanation = explained((STEP * steps + PAGING + "\r\n").encode(encoding))
    assert ids(explanation) == ["host-out-of-memory"]
    assert lines(explanation) == [PAGING]


def test_big_endian_utf16() -> None:
    assert lines(explained(("\ufeff" + PAGING).encode("utf-16-be"))) == [PAGING]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("shift", range(4))
def test_the_first_chinese_character_may_straddle_two_blocks(encoding: str, shift: int) -> None:
    log = "\n" * (BLOCK - len("OSError: ") - shift) + PAGING + "\n" + STEP * 100
    assert lines(explained(log.encode(encoding))) == [PAGING]


def test_a_broken_byte_does_not_hide_the_error() -> None:
    assert lines(explained(b"50%|\xe2\x96\xff\n" + PAGING.encode())) == [PAGING]


def test_text_copied_from_a_web_page() -> None:
    assert lines(explained(OUT_OF_MEMORY.replace(" ", "\xa0"))) == [OUT_OF_MEMORY]


def test_powershell_appending_utf16_to_a_plain_log() -> None:
    log = STEP.encode() + (OUT_OF_MEMORY + "\r\n").encode("utf-16-le")
    assert lines(explained(log)) == [OUT_OF_MEMORY]


def test_colours_prefixes_and_progress_bars() -> None:
    log = (
        " 10%|#  |\r 20%|## |\r[rank1] 12:00:01 \x1b[1;31mOut of \x1b[0mmemory error on GPU 0\r\n"
        "[rank1] 12:00:01 bye\r\n"
    )
    assert lines(explained(log)) == ["[rank1] 12:00:01 Out of memory error on GPU 0"]


@QUICK
@given(
    edge=st.sampled_from([BLOCK - MARGIN, BLOCK, 2 * BLOCK - MARGIN]),
    shift=st.integers(-80, 10),
    filler=st.sampled_from(["\n", " "]),
)
def test_a_message_is_found_wherever_a_block_ends(edge: int, shift: int, filler: str) -> None:
    message = "KeyError: Out of \x1b[31mmemory error on GPU 0"
    result = scanned(filler * (edge + shift) + message + filler * BLOCK)
    plain = "KeyError: Out of memory error on GPU 0"
    assert {hit.signature.id: hit.lines[0].text for hit in result.hits} == {
        "gpu-out-of-memory": plain,
        "python-error": plain,
    }


def test_a_long_line_gives_a_short_excerpt_without_half_a_path() -> None:
    log = 'File "C:\\Users\\Ann Lee\\a.py", line 1, in f ' * 9000 + "MemoryError: " + OUT_OF_MEMORY
    (line,) = lines(explained(log + " and so on" * 9000))
    assert line.startswith(f"line 1, in f MemoryError: {OUT_OF_MEMORY} and so on")
    assert len(line) <= 600


@pytest.mark.parametrize("ending", ["\n", " "], ids=["lines", "one-line"])
def test_memory_does_not_grow_with_the_log(ending: str) -> None:
    scanned(OUT_OF_MEMORY)  # loads the matrix
    heard: list[int] = []
    piece = (f"KeyError: {OUT_OF_MEMORY}{ending}" * 4096).encode()
    tracemalloc.start()
    try:
        result = scan(io.BufferedReader(Pipe(piece, 40)), MATRIX, heard.append)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(piece) * 30
    assert len(result.hits) == 2
    assert heard == sorted(heard) and heard[-1] == len(piece) * 40


def test_too_large_a_file_is_refused_unread_and_a_pipe_when_it_gets_there(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.setattr(reading, "LARGEST", 2 * BLOCK)
    heard: list[int] = []
    with pytest.raises(InputError, match="larger than 1 GiB"):
        scan(io.BytesIO(b" " * (2 * BLOCK + 1)), MATRIX, heard.append)
    assert heard == []
    with pytest.raises(InputError, match="larger than 1 GiB"):
        scan(io.BufferedReader(Pipe(b" " * BLOCK, 1 << 20)), MATRIX, heard.append)
    assert heard == [BLOCK, 2 * BLOCK]


@pytest.mark.parametrize(
    "data", [gzip.compress(b"KeyError: 1", mtime=0), b"\x89PNG\r\n\x1a\n"], ids=["gzip", "png"]
)
def test_an_archive_or_a_screenshot_is_refused(data: bytes) -> None:
    with pytest.raises(InputError, match="not text"):
        scanned(data)


@QUICK
@given(st.binary(max_size=200), st.text(max_size=50))
def test_any_bytes_give_an_answer_with_no_control_characters(data: bytes, text: str) -> None:
    explanation = explained(b"KeyError: " + data + text.encode("utf-8", "replace"))
    assert explanation.cause == "user-code"
    assert explanation.error_line
    assert not any(ord(character) < 32 for character in explanation.error_line)

"""The bounded part of a log that is kept for a close reading: the text around its last error."""

from __future__ import annotations

from compatcheck.logs.reading import Window
from compatcheck.logs.searching import Excerpt, excerpt

BEFORE = 48 << 10  # holds a chain of long tracebacks
AFTER = 16 << 10  # holds what an installer prints after the error of a build


class Passage:
    def __init__(self, data: bytes = b"", offset: int = 0) -> None:
        self.window = Window(data, 0, len(data), offset)
        self.text = data.decode("utf-8", "surrogateescape")

    def place(self, index: int) -> int:
        """Where a character of the text lies in the whole log."""
        return self.window.offset + len(self.text[:index].encode("utf-8", "surrogateescape"))

    def line(self, index: int) -> Excerpt:
        start = self.place(index) - self.window.offset
        return excerpt(self.window, start, start + 1)

    def between(self, start: int, stop: int | None = None) -> Passage:
        """The part of this passage that lies between two places of the whole log."""
        offset = self.window.offset
        start = max(start, offset)
        end = None if stop is None else max(stop - offset, 0)
        return Passage(self.window.text[start - offset : end], start)


class Keeper:
    """Sees each window once, with the last error so far."""

    def __init__(self) -> None:
        self._recent = (b"", 0)
        self._around: tuple[bytes, int] | None = None

    def see(self, window: Window, error: Excerpt | None) -> None:
        text = self._recent[0] + memoryview(window.text)[window.start : window.stop]
        end = window.offset + window.stop
        offset = end - len(text)
        if error and error.start + AFTER > window.offset + window.start:
            start = max(error.start - BEFORE, offset)
            self._around = (text[start - offset : error.start + AFTER - offset], start)
        recent = text[-BEFORE - AFTER :]
        self._recent = (recent, end - len(recent))

    @property
    def end(self) -> Passage:
        return Passage(*self._recent)

    @property
    def around_error(self) -> Passage:
        return Passage(*(self._around or self._recent))

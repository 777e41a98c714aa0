"""Getting a result out: to a stream of any encoding, or atomically to a file.

Every output leaves through here, and is redacted here.
"""

from __future__ import annotations

import contextlib
import os
import sys
from typing import TYPE_CHECKING, Callable, Iterator, TextIO

from compatcheck.base.errors import file_error
from compatcheck.base.text import Language, printable
from compatcheck.facts.findings import to_json
from compatcheck.session.options import locale_language
from compatcheck.session.privacy import redactor

if TYPE_CHECKING:
    from compatcheck.render.page import Page, Result

_SUFFIXES = {".json": "json", ".md": "markdown", ".markdown": "markdown", ".txt": "text"}


class _Redacted(str):
    """Laid out after redaction. A second pass could break its quotes and columns."""


def format_of(name: str) -> str | None:
    return _SUFFIXES.get(os.path.splitext(name)[1].lower())


def _encoding(stream: TextIO | None) -> str:
    return getattr(stream, "encoding", None) or "utf-8"


def shows_chinese(encoding: str) -> bool:
    return bool("中".encode(encoding, "ignore"))


def language_for(stream: TextIO | None, chosen: Language | None) -> Language:
    """English where the stream cannot show Chinese: escapes would help nobody."""
    return (chosen or locale_language()) if shows_chinese(_encoding(stream)) else "en"


def render(result: Result, form: str) -> str:
    if form == "json":
        return _Redacted(to_json(redactor().record(result.data)) + "\n")
    if form == "requirements":  # only `recommend` has this form
        lines = result.data["requirements"] or [f"# {one}" for one in result.data["reasons"]]
        return "".join(f"{printable(line)}\n" for line in lines)
    if form == "markdown":
        from compatcheck.render.markdown import to_markdown

        return _Redacted(to_markdown(redactor().record(result.page(True))))
    return as_text(result.page(False))


def as_text(page: Page, *, terminal: bool = False) -> str:
    from compatcheck.render.terminal import to_text

    return _Redacted(to_text(redactor().record(page), colour=terminal and _wants_colour()))


def write(text: str, stream: TextIO) -> None:
    if not isinstance(text, _Redacted):
        text = "".join(map(redactor().text, text.splitlines(keepends=True)))
    encoding = _encoding(stream)
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # The old Windows console prints colour codes as they are.
    return sys.platform != "win32" or any(
        name in os.environ for name in ("WT_SESSION", "TERM", "TERM_PROGRAM")
    )


def show(page: Page, stream: TextIO) -> None:
    write(as_text(page, terminal=stream.isatty()), stream)


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """A line on a terminal that each step overwrites, and that is gone at the end."""
    shown = 0

    def step(text: str) -> None:
        nonlocal shown
        if sys.stderr.isatty() and (text or shown):
            write(f"\r{text:<{shown}}\r", sys.stderr)
            shown = 2 * len(text)  # room for wide characters

    try:
        yield step
    finally:
        step("")


def save(result: Result, name: str, form: str) -> None:
    """Readers see the old file or the new one, however many processes write at once."""
    import socket

    path = os.path.expanduser(name.replace("{host}", socket.gethostname()))
    content = render(result, form).encode("utf-8", "backslashreplace")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
            with open(path, "wb") as device:
                device.write(content)
        else:
            _replace(os.path.realpath(path), content)
    except OSError as error:
        raise file_error(path, error) from None


def _replace(path: str, content: bytes) -> None:
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    # Nodes that share a folder may share a process id, so the name is random.
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)

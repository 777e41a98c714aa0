"""Answers that stand apart from their question, rewritten as `name: version`."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from compatcheck.logs.tickets.claims import Weight
from compatcheck.logs.tickets.subjects import VERSION, Subjects

_SEPARATOR = r"[\s/,、|;和]+"
_ANSWER = re.compile(
    rf"[\s|*`>-]*(?:答:\s*)?(v?(?=\d+\.\d){VERSION}(?:{_SEPARATOR}v?(?=\d+\.\d){VERSION}){{0,9}})(?![\d.]*\d)",
    re.IGNORECASE | re.ASCII,
)
_DOTTED = re.compile(r"\d\.\d")
_JOINED = re.compile(r" ?(?:[/、和与及]|and) ?")
_SHOWS_BUILD = re.compile(
    r"paddle\.version\.(?:show|cud)|^(?:full_version|commit):|printed by paddle"
)
_SHOWN = re.compile(r"^(\w+): ")
_BUILD_FIELDS = {"full_version": "paddle: ", "cuda": "built with cuda "}
_RULER = re.compile(r"[\s|:=-]*")
_ASKS = re.compile(r"版本|version|[:?|]\W*$|^\s*#", re.IGNORECASE)


def answered(lines: Iterable[str], subjects: Subjects) -> Iterator[str]:
    """The same lines, as many, with each bare answer named."""
    question, of_build = "", False
    for line in lines:
        # paddle.version.show() prints what the wheel was built with.
        of_build = bool(_SHOWS_BUILD.search(line)) or (of_build and bool(_SHOWN.match(line)))
        if of_build:
            line = _SHOWN.sub(lambda field: _BUILD_FIELDS.get(field[1], ""), line)
        number = _DOTTED.search(line)
        if not number:
            question = question if _RULER.fullmatch(line) else line
            yield line
            continue
        if line.count("|") == question.count("|") > 3 and subjects.name.search(question):
            yield "; ".join(map(": ".join, zip(question.split("|"), line.split("|"))))
            continue  # a table with a column for each fact
        if "Driver Version:" in question and line.lstrip().startswith("CUDA Version:"):
            yield f"nvidia-smi {line}"
        elif _ASKS.search(question) and _ANSWER.match(line):
            yield _paired(question, line, subjects) or line
        else:
            yield _on_one_line(line, subjects) or line
        question = "Driver Version:" if "Driver Version:" in line else ""


def _on_one_line(line: str, subjects: Subjects) -> str | None:
    """As in "CUDA/cuDNN: 11.8/8.9", or an answer after a question mark."""
    label = re.match(r"((?:\W*\d+[.)] ?)?\D*[:?])(.*)", line)
    if not label:
        return None
    question, answer = label.groups()
    names = list(subjects.name.finditer(question))
    several = (
        len(names) > 1
        and _JOINED.fullmatch(question, names[-2].end(), names[-1].start())
        and subjects.path(names[-2][0]) != subjects.path(names[-1][0])
    )
    return _paired(question, answer, subjects) if several or question.endswith("?") else None


def _paired(question: str, answer: str, subjects: Subjects) -> str | None:
    bare = _ANSWER.match(answer)
    if not bare:
        return None
    # A label in two languages names its subject twice.
    names = {subjects.path(name): name for name in subjects.name.findall(question)}
    values, rest = re.split(_SEPARATOR, bare[1]), answer[bare.end() :]
    for name in subjects.name.findall(rest):
        names.pop(subjects.path(name), None)
    asked = list(names.values())
    if len(values) == 1:  # to "CUDA/cuDNN", 11.8 can only be CUDA
        asked = [name for name in asked if subjects.claims(name, values[0], Weight.FORM)]
    if len(asked) != len(values):
        return rest
    return "; ".join(f"{name}: {value}" for name, value in zip(asked, values)) + rest

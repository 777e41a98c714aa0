"""A ticket's lines: which a person wrote, which a program printed, and which the form supplied."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from typing import Iterator, NamedTuple

from compatcheck.base.text import Language

_LONGEST_LINE = 2000
_SHORT_LINE, _MOST_ALIKE = 16, 8
_NO_DIGITS = str.maketrans("", "", "0123456789")
_PICTURE = re.compile(r"!\[[^\]\n]{0,200}\]\([^)\n]{0,900}\)|<img\b[^>]{0,900}>")
_QUOTED = re.compile(r"^>(?: |$)")
_FENCE = re.compile(r"\s*(?:```|~~~)[\w+-]*\s*$")
# Where a program's words begin. What stands before them on the line is the person's.
_PRINTED = re.compile(
    r"""^\W{0,4}(?:[IWEF]\d{4}[ ]\d|\d{2,4}[-/]\d\d[-/ ]\d\d[ T:]|(?i:error|warning|hint|note|omp):)
    |^\s*(?:Collecting|Downloading|Using[ ]cached|Requirement[ ]already|Looking[ ]in|Uninstalling
        |Found[ ]existing|Successfully|Attempting|Processing|Namespace\(
        |[×╰│├]|\[(?:\d|Hint|rank|[A-Z]{4})|\S{1,60}[ ]\d\S{1,30}[ ]requires[ ]\S+[<>=])
    |\b(?:[A-Z]\w{0,40})?(?:Error|Exception|Warning)[ ]?:(?![ ]*$)|\b[A-Z]\w{1,40}Error:
    |\b(?:ERROR|WARNING|INFO|DEBUG)\b|Traceback[ ]\(most|File[ ]"|A[ ]module[ ]that[ ]was""",
    re.VERBOSE | re.ASCII,
)
# What ends a message that runs over several lines: a person's voice, a prompt or a form's field.
_WRITTEN = re.compile(
    r"""[\u4e00-\u9fff]|\b(?:I|[Mm]y)\b|^\#{2,}[ ]
    |^(?:\(\S+\)[ ])?(?:\S*[$#]|[A-Z]:\S*>|PS[ ].*>)[ ]?\w
    |^[-*\s]{0,3}(?i:env\w*|os|system|python|paddle[\w-]*|cuda|cudnn|gpu|driver|versions?|windows|ubuntu)
        (?i:[ ]version)?(?:[ ]*:|[ =]*v?\d[\w.]*[ ]*(?:$|[,/+]))""",
    re.VERBOSE,
)
_MESSAGE = re.compile(
    r"^[\s\d>*-]|\b(?:please|you|your|install|\w\wgrade|downgrade|try|use|must|should|expected"
    r"|requires?|requested|depends|supports?|download|instance|versions of)\b",
    re.IGNORECASE,
)
_OUR_FINDING = re.compile(
    r"(?:### )?(?:ERROR|WARNING|INFO|错误|警告|提示) \\?\[[a-z][\w.]*-[\w.-]+\\?\]\s*$"
)
_CHECKBOX = re.compile(r"\s*[-*] \[[ xX]\]")
# A form's samples: "(如 cuda10.2)", "e.g. Linux/Windows/MacOS".
_SAMPLE = re.compile(
    r"(?:例如|比如|(?<=[,( ])如(?![下果图何题上])|\be\.g\.|\bsuch as\b|\bfor example\b)"
    r":? ?(?:[^:)\]?\s]| (?! ))*",
    re.IGNORECASE,
)
# Its questions and bilingual labels, which say nothing of the writer's language.
_FORM_WORDS = re.compile(
    r"^\s*(?:#|\*\*.*\*\*\s*$).*|(?:^|(?<=:))[^:]*(?:您|请提供|Please provide)[^:]*"
    r"|[\u4e00-\u9fff]{1,12} ?[/|] ?[A-Z][A-Za-z ]{1,30}:"
    # Headings that were copied from the page, without their #.
    r"|^\W*(?:[Bb]ug ?)?[\u4e00-\u9fff&]{2,12} (?:/ )?[A-Z][a-z]+(?: [A-Za-z&]+){0,5}\s*$"
    r"|^\W*[A-Z][A-Za-z ]{2,40}(?:\([\u4e00-\u9fff]+(?:Demo)?\)|\| [\u4e00-\u9fff]+)\s*$"
)
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_WRITER = re.compile(r"\b(?:[Ii]|[Mm]y|[Ww]e|[Oo]ur|[Hh]i|[Hh]ello|[Tt]hanks)\b(?![-/=])")
_COMMON_WORD = re.compile(r"\b(?:i|my|the|an?|is|it|to|and|with|on|this|when|but|not)\b", re.I)


class Line(NamedTuple):
    written: str
    whole: str
    fenced: bool


def has_picture(text: str) -> bool:
    return _PICTURE.search(text) is not None


def lines_of(text: str) -> Iterator[Line]:
    fenced = printing = quoting = after_heading = introduced = False
    for raw in _without_steps(_without_comments(text).splitlines()):
        # Full-width letters and punctuation become ASCII.
        line = _PICTURE.sub(" ", unicodedata.normalize("NFKC", raw[:_LONGEST_LINE]))
        line = _QUOTED.sub("", line)
        if _FENCE.match(line):
            fenced, printing = not fenced, False
            continue
        if _CHECKBOX.match(line):
            continue
        # Findings that were copied without their JSON hold advice, and no facts.
        heading = bool(_OUR_FINDING.match(line))
        if heading or after_heading or (quoting and (fenced or line.startswith(("  ", "**")))):
            quoting, after_heading = True, heading or (after_heading and not line.strip())
            continue
        quoting = quoting and not line.strip()
        marker = _PRINTED.search(line)
        if not (line.strip() or fenced) or _WRITTEN.search(line):
            printing = False
        elif not (fenced or introduced or _MESSAGE.search(line)):
            printing = False  # people go on writing right below a pasted error
        introduced = line.rstrip().endswith(":")
        written = "" if printing else line[: marker.start()] if marker else line
        printing = printing or bool(marker)
        yield Line(_SAMPLE.sub("", written), line, fenced)


def _without_steps(lines: list[str]) -> Iterator[str]:
    """A job prints thousands of long lines that differ only in numbers. A few show them all."""
    shapes: Counter[str] = Counter()
    for line in lines:
        shape = line.translate(_NO_DIGITS)
        shapes[shape] += 1
        if shapes[shape] <= _MOST_ALIKE or len(shape) < _SHORT_LINE:
            yield line


def _without_comments(text: str) -> str:
    first, *others = text.split("<!--")
    return first + "".join(part.partition("-->")[2] if "-->" in part else part for part in others)


def language_of(lines: list[Line]) -> Language | None:
    """None if nobody wrote a sentence, as in a bare log."""
    prose = " ".join(_FORM_WORDS.sub("", line.written) for line in lines if not line.fenced)
    chinese, english = len(_CHINESE.findall(prose)), len(_COMMON_WORD.findall(prose))
    if chinese > max(3, 2 * english):
        return "zh"
    is_form = any(line.written.startswith("##") for line in lines)
    if english > 4 or (english > 1 and (is_form or _WRITER.search(prose))):
        return "en"
    # Some forms put every answer in a fence.
    answers = (_FORM_WORDS.sub("", line.written) for line in lines)
    if any(len(_CHINESE.findall(answer)) > 7 for answer in answers):
        return "zh"
    return "zh" if any("您" in line.written for line in lines) else None  # a form in Chinese only

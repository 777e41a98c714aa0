"""A page as GitHub's Markdown, in which foreign text stays text."""

from __future__ import annotations

import re

from tabulate import tabulate

from compatcheck.base.text import printable
from compatcheck.facts.findings import to_json
from compatcheck.render.page import Block, Heading, Lines, Page, Paragraph, Table

# Short spans of code are kept, as nothing in them is interpreted.
_SPECIAL = re.compile(
    r"(?<![`\\])(`[^`|\\<\[]{1,80}`)(?!`)|([\\`*\[\]<>|&~$#@!]|(?<![^\W_])_|_(?![^\W_]))"
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "@&#8203;"}


def escape(text: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        return match.group(1) or _ENTITIES.get(match.group(2), "\\" + match.group(2))

    return _SPECIAL.sub(escaped, printable(text))


def to_markdown(page: Page) -> str:
    return "\n\n".join(_block(block, first=index == 0) for index, block in enumerate(page)) + "\n"


def _block(block: Block, *, first: bool) -> str:
    if isinstance(block, Heading):
        return f"{'##' if first else '###'} {escape(block.text)}"
    if isinstance(block, Paragraph):
        return (block.label and f"**{block.label}** ") + escape(block.text)
    if isinstance(block, Table):
        rows = [list(map(escape, row)) for row in block.rows]
        return tabulate(rows, block.headers, tablefmt="github", disable_numparse=True)
    if isinstance(block, Lines):
        text = "\n".join(map(printable, block.lines))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}text\n{text}\n{fence}"
    data = to_json(block.data).replace("`", "\\u0060").replace("<", "\\u003c")
    return f"<details>\n<summary>{block.summary}</summary>\n\n```json\n{data}\n```\n\n</details>"

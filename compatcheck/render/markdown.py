"""A page as GitHub's Markdown, in which foreign text stays text."""

from __future__ import annotations

import re

from tabulate import tabulate

from compatcheck.base.text import printable
from compatcheck.facts.findings import to_json
from compatcheck.render.page import Block, Heading, Lines, Page, Paragraph, Table

# Short spans of code are kept, as nothing in them is interpreted. An address becomes one.
_SPECIAL = re.compile(
    r"(?<![`\\])(?P<code>`[^`|\\<\[]{1,80}`)(?!`)"
    r"|(?<![`\\])(?P<address>https?://[\w./%?=&+#~-]{0,200}[\w/])(?![\w./%?=&+#~-]*`)"
    r"|(?P<link>:(?=//)|(?<=www)\.|@|#(?=\d)|(?<=\bgh)-(?=\d))"
    r"|[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])",
    re.ASCII | re.IGNORECASE,
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# GitHub finds mentions and issue numbers after it has undone the escapes. This parts them.
_NO_WIDTH = "&#8203;"


def escape(text: str, *, links: bool = False) -> str:
    def escaped(match: re.Match[str]) -> str:
        found = match.group()
        if match["address"]:
            return f"<{found}>" if links else f"`{found}`"
        if match["link"]:
            return _NO_WIDTH + found if found == "." else found + _NO_WIDTH
        return match["code"] or _ENTITIES.get(found, "\\" + found)

    return _SPECIAL.sub(escaped, printable(text))


def to_markdown(page: Page) -> str:
    return "\n\n".join(_block(block, first=index == 0) for index, block in enumerate(page)) + "\n"


def _block(block: Block, *, first: bool) -> str:
    if isinstance(block, Heading):
        return f"{'##' if first else '###'} {escape(block.text)}"
    if isinstance(block, Paragraph):
        return (block.label and f"**{block.label}** ") + escape(block.text, links=block.links)
    if isinstance(block, Table):
        rows = [list(map(escape, row)) for row in block.rows]
        return tabulate(rows, block.headers, tablefmt="github", disable_numparse=True)
    if isinstance(block, Lines):
        text = "\n".join(map(printable, block.lines))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}text\n{text}\n{fence}"
    data = to_json(block.data).replace("`", "\\u0060").replace("<", "\\u003c")
    return f"<details>\n<summary>{block.summary}</summary>\n\n```json\n{data}\n```\n\n</details>"

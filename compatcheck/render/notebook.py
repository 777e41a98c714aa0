"""A page as HTML for a notebook, in which foreign text stays text."""

from __future__ import annotations

from html import escape

from compatcheck.base.text import printable
from compatcheck.render.page import Block, Heading, Lines, Page, Paragraph, Table


def to_html(page: Page) -> str:
    # These classes keep a notebook from reading $HOME ... $HOME as a formula.
    body = "\n".join(map(_block, page))
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _text(text: str) -> str:
    return escape(printable(text))


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h4>{_text(block.text)}</h4>"
    if isinstance(block, Paragraph):
        return f"<p>{block.label and f'<b>{_text(block.label)}</b> '}{_text(block.text)}</p>"
    if isinstance(block, Lines):
        return "<pre>{}</pre>".format("\n".join(map(_text, block.lines)))
    if not isinstance(block, Table):
        return ""
    rows = [("th", block.headers)] * block.show_headers + [("td", row) for row in block.rows]
    cells = (
        "".join(f'<{tag} style="text-align: left">{_text(one)}</{tag}>' for one in row)
        for tag, row in rows
    )
    return "<table>{}</table>".format("".join(f"<tr>{row}</tr>" for row in cells))

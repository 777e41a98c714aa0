"""The page of `compatcheck compare`: one screen, however many nodes there are."""

from __future__ import annotations

from collections import defaultdict
from typing import Sequence

from compatcheck.base.text import Language, Text
from compatcheck.cluster.comparison import Comparison, Difference, Group
from compatcheck.render.check import SEVERITIES
from compatcheck.render.page import Heading, Page, Paragraph, Result, Table

_MOST_NAMES, _MOST_VALUES, _MOST_FAULTS, _LONGEST_VALUE = 3, 3, 3, 28
_MOST_ROWS = 12
_HEADERS = (Text("Harm", "影响"), Text("Fact", "项目"), Text("Value", "值"), Text("Nodes", "节点"))


def compare_result(comparison: Comparison, language: Language) -> Result:
    return Result(comparison.to_dict(), lambda ticket: _page(comparison, language))


def _names(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" +{more}" if more > 0 else "")


def _page(comparison: Comparison, language: Language) -> Page:
    nodes, status = comparison.nodes, SEVERITIES[comparison.status]
    groups = len({node.group for node in nodes} - {None})
    verdict = Text(
        f"compatcheck: {status.en}, nodes: {len(nodes)}, groups of identical nodes: {groups}",
        f"compatcheck：{status.zh}，共 {len(nodes)} 个节点，分为 {groups} 组",
    )
    page: Page = [Heading(verdict.say(language), comparison.status)]
    notes = _node_notes(comparison)
    if any(one.severity == "error" for one in comparison.differences):
        notes.insert(0, Text("These nodes cannot train together.", "这些节点无法一起训练。"))
    page += [Paragraph(note.say(language), nested=True) for note in notes]
    rows: list[list[str]] = []
    shown = 0
    for difference in comparison.differences:
        own = _rows(difference, language)
        if len(rows) + len(own) > _MOST_ROWS:
            break
        rows, shown = rows + own, shown + 1
    if rows:
        page.append(Table([one.say(language) for one in _HEADERS], rows))
    left = len(comparison.differences) - shown
    if left:
        more = Text(
            f"More differences: {left}; see `--format json`.",
            f"另有 {left} 处差异，见 `--format json`。",
        )
        page.append(Paragraph(more.say(language)))
    return page


def _node_notes(comparison: Comparison) -> list[Text]:
    by_fault: dict[tuple[str, str], list[str]] = defaultdict(list)
    for node in comparison.nodes:
        if node.findings:
            by_fault[node.status, node.findings[0]].append(node.name)
    notes = []
    odd = [node.name for node in comparison.nodes if node.group not in (1, None)]
    if odd and len(comparison.nodes) > 2:
        notes.append(Text(f"Odd ones out: {_names(odd)}", f"与多数不同的节点：{_names(odd)}"))
    for (status, fault), names in sorted(by_fault.items())[:_MOST_FAULTS]:
        notes.append(Text(*(f"{word} [{fault}]: {_names(names)}" for word in SEVERITIES[status])))
    unreadable = [node for node in comparison.nodes if node.error]
    if unreadable:
        said = (
            unreadable[0].error
            if len(unreadable) == 1
            else _names([node.name for node in unreadable])
        )
        notes.append(Text(f"Unreadable: {said}", f"无法读取：{said}"))
    return notes


def _rows(difference: Difference, language: Language) -> list[list[str]]:
    groups, rest = difference.groups[:_MOST_VALUES], difference.groups[_MOST_VALUES:]
    if rest:
        others = Text(f"({len(rest)} more)", f"（另 {len(rest)} 种）").say(language)
        groups += (Group(others, tuple(name for group in rest for name in group.nodes)),)
    rows = []
    for group in groups:
        value = Text("none", "无").say(language) if group.value is None else str(group.value)
        many = Text(f"{len(group.nodes)} nodes", f"{len(group.nodes)} 个节点").say(language)
        majority = group is groups[0] and len(group.nodes) > _MOST_NAMES
        brief = value if len(value) <= _LONGEST_VALUE else f"{value[:12]}...{value[-13:]}"
        rows.append(["", "", brief, many if majority else _names(group.nodes)])
    rows[0][:2] = SEVERITIES[difference.severity].say(language), difference.key
    return rows

"""The page of `compatcheck rules`."""

from __future__ import annotations

from typing import Sequence

from compatcheck.base.text import Language, Text
from compatcheck.facts.findings import header
from compatcheck.facts.records import encode
from compatcheck.render.page import Heading, Lines, Page, Paragraph, Result
from compatcheck.rules.reference import Description


def rules_result(rules: Sequence[Description], matrix_date: str, language: Language) -> Result:
    data = {**header(matrix_date), "rules": encode(tuple(rules))}
    return Result(data, lambda ticket: _list(rules) if rules[1:] else _one(rules[0], language))


def _list(rules: Sequence[Description]) -> Page:
    page: Page = []
    for area in dict.fromkeys(rule.area for rule in rules):
        page.append(Heading(str(area)))
        page += [
            Paragraph(f"{rule.id}: {rule.summary}", "-", nested=True)
            for rule in rules
            if rule.area == area
        ]
    return page


def _one(rule: Description, language: Language) -> Page:
    when, fix = Text("When:", "条件：").say(language), Text("Fix:", "解决：").say(language)
    stages = Text("Stages:", "阶段：").say(language)
    return [
        Heading(f"{rule.id} ({rule.area or 'user-code'})"),
        Paragraph(rule.summary, nested=True),
        *([Paragraph(", ".join(rule.stages), stages, nested=True)] if rule.stages else []),
        *(Paragraph(case, when, nested=True) for case in rule.cases),
        *([Paragraph(rule.fix, fix, nested=True)] if rule.fix else []),
        Paragraph("", Text("Sources:", "来源：").say(language), nested=True),
        Lines(rule.sources),
    ]

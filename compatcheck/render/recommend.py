"""The page of `compatcheck recommend`."""

from __future__ import annotations

from compatcheck.base.text import Language
from compatcheck.facts.environment import Environment
from compatcheck.fixes.recommendation import Recommendation
from compatcheck.render.page import Heading, Lines, Page, Paragraph, Result
from compatcheck.render.stack import stack_blocks


def recommend_result(
    recommendation: Recommendation, environment: Environment, language: Language
) -> Result:
    def page(ticket: bool) -> Page:
        verdict, *reasons = recommendation.reasons
        return [
            Heading(verdict, "ok" if recommendation.wheel else "error"),
            *([Lines(recommendation.commands)] if recommendation.commands else []),
            *map(Paragraph, reasons),
            *stack_blocks(environment, (), language),
        ]

    return Result(recommendation.to_dict(), page)

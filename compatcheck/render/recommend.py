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
        lead = 0 if recommendation.wheel else 1  # the commands are then for another Python
        return [
            Heading(verdict, "ok" if recommendation.wheel else "error"),
            *map(Paragraph, reasons[:lead]),
            *([Lines(recommendation.typed)] if recommendation.typed else []),
            *map(Paragraph, reasons[lead:]),
            *stack_blocks(environment, (), language),
        ]

    return Result(recommendation.to_dict(), page)

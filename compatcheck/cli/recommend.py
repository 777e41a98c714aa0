"""`compatcheck recommend`."""

from __future__ import annotations

from compatcheck.cli.request import Request, machine_of
from compatcheck.fixes.recommendation import recommend
from compatcheck.render.page import Result
from compatcheck.render.recommend import recommend_result


def run(request: Request) -> tuple[Result, int]:
    environment, intent = machine_of(request)
    recommendation = recommend(environment, intent, request.matrix, request.language)
    result = recommend_result(recommendation, environment, request.language)
    return result, int(recommendation.wheel is None)

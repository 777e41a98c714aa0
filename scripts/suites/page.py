"""Write the manual's page of measured suites: `python -m scripts.suites.page`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from compatcheck.facts.trials import STAGES
from compatcheck.matrix.loading import Matrix
from compatcheck.matrix.measurements import Measurement, measurements_of
from compatcheck.render.markdown import escape
from scripts.suites.recipes import recipes

PAGE = Path(__file__).resolve().parents[2] / "docs" / "suites.md"
_INTRODUCTION = """\
# Which suite works with which Paddle

Generated from `matrices/suites/` by `python -m scripts.suites.page`; do not edit.

Each pair was installed in a new venv and given [the small jobs of `--deep`](deep.md), on Linux
x86_64 and on the CPU. No GPU, Windows or macOS was used, and no published weights.
On Paddle 2.6.2, `zlib` was imported first, as `compatcheck` advises.

A cell says **works** if import, train, evaluate, export and infer all passed. Otherwise it names
the stages that failed, with the number of the error, and the stages that were not run; the others
passed. Inference is not run after a failed export.
PaddleOCR's and PaddleX's packages are tried for inference only."""


def _cell(row: Measurement | None, model: str, errors: list[str]) -> str:
    if row is None:
        return "not run"
    failed = {}
    for failure in row.failures:
        if model in failure.models or not failure.models:
            text = f"`{failure.fault}`: " * bool(failure.fault) + escape(failure.error)
            errors += [text] * (text not in errors)
            failed[failure.stage] = f"**{failure.stage} fails** ({errors.index(text) + 1})"
    passed = [stage for stage in STAGES[1:] if model in row.passed.get(stage, ())]
    if len(passed) == len(STAGES[1:]):
        return "works"
    if STAGES[0] in failed:
        return failed[STAGES[0]]
    not_run = [stage for stage in STAGES[1:] if stage not in (*passed, *failed)]
    parts = [failed[stage] for stage in STAGES if stage in failed]
    parts = parts or [f"passed: {', '.join(['import', *passed])}"]
    return "; ".join(parts + [f"not run: {', '.join(not_run)}"] * bool(not_run))


def _section(name: str, recipe: dict[str, Any], title: str, rows: Sequence[Measurement]) -> str:
    by_paddle = {row.paddle: row for row in rows if row.id == f"{name}-on-{row.paddle}"}
    variables = "".join(f" with `{key}={value}`" for key, value in recipe["variables"].items())
    commit = f" at `{recipe['commit']}`" * bool(recipe["commit"])
    dates = ", ".join(sorted({row.date for row in by_paddle.values()})) or "no date yet"
    errors: list[str] = []
    table = [["Model", *recipe["paddles"]], ["---"] * (len(recipe["paddles"]) + 1)]
    table += [
        [model, *(_cell(by_paddle.get(paddle), model, errors) for paddle in recipe["paddles"])]
        for model in recipe["models"]
    ]
    parts = [
        f"## {title} {recipe['release']}{commit}{variables}",
        f"Python {recipe['python']}, with `{' '.join(recipe['install'])}`. Measured on {dates}.",
        "\n".join(f"| {' | '.join(line)} |" for line in table),
        "\n".join(f"{number}. {error}" for number, error in enumerate(errors, start=1)),
        recipe.get("note", ""),
    ]
    return "\n\n".join(filter(None, parts))


def suites_page(matrix: Matrix) -> str:
    titles = {suite.id: suite.name for suite in matrix.suites}
    sections = [
        _section(name, recipe, titles[recipe["suite"]], measurements_of(matrix, recipe["suite"]))
        for name, recipe in recipes().items()
    ]
    tried = {recipe["suite"] for recipe in recipes().values()}
    others = ", ".join(title for suite, title in titles.items() if suite not in tried)
    return "\n\n".join([_INTRODUCTION, *sections, f"## Not run\n\n{others}."]) + "\n"


if __name__ == "__main__":
    PAGE.write_bytes(suites_page(Matrix()).encode())

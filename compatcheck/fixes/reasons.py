"""What `recommend` says about its choice."""

from __future__ import annotations

import re
from typing import Iterator, Sequence

from compatcheck.base.text import Text, sentences
from compatcheck.facts.environment import Paddle
from compatcheck.fixes.pins import LAST, name_of
from compatcheck.fixes.recipes import Recipe
from compatcheck.fixes.wheels import Candidate
from compatcheck.fixes.wording import system_needs, wheel_name
from compatcheck.rules.base import Raised, listed
from compatcheck.situation.situating import Situation


def _from_paper(text: Text) -> Text:
    return Text(*(re.sub(rf"\b{LAST}\b", "x", one) for one in text))


def contents(recipe: Recipe, candidate: Candidate) -> Text:
    """The wheel, and the suite where the recipe installs one."""
    name, suite = wheel_name(candidate), recipe.wish.suite
    if suite is None:
        return name
    if recipe.wish.in_checkout is not None:
        return Text(f"{name.en} and what {suite.name} needs", f"{name.zh} 和 {suite.name} 的依赖")
    pin = next(one for one in recipe.pins if name_of(one) == suite.package).replace("==", " ")
    return Text(f"{name.en} and {pin}", f"{name.zh} 和 {pin}")


def install(recipe: Recipe, candidate: Candidate, python_is_chosen: bool) -> Text:
    name = contents(recipe, candidate)
    python = Text(f"Use Python {recipe.python}.", f"请使用 Python {recipe.python}。")
    verdict = Text(f"Install {name.en}.", f"请安装 {name.zh}。")
    return sentences([python if python_is_chosen else None, verdict, system_needs(candidate)])


def keep(paddle: Paddle) -> Text:
    name = f"{next(iter(paddle.distributions), 'Paddle')} {paddle.version or ''}".strip()
    cuda = (
        Text(f" for CUDA {paddle.cuda}", f"（CUDA {paddle.cuda}）")
        if paddle.cuda
        else Text("", " ")
    )
    return Text(f"Keep {name}{cuda.en}, which is installed.", f"保留已安装的 {name}{cuda.zh}即可。")


def about(recipe: Recipe) -> Iterator[Text]:
    """Why it holds what it holds, and what it leaves to do."""
    suite = recipe.wish.suite
    if suite and recipe.wish.in_checkout is False:
        yield Text(
            f"{suite.name} runs from its source folder. After these commands, run "
            "`python -m pip install -r requirements.txt` there.",
            f"{suite.name} 需要在其源码目录中运行。执行上述命令后，请在该目录中运行 "
            "`python -m pip install -r requirements.txt`。",
        )
    for raised in recipe.cured:
        pins, cause = listed(raised.problem.cure.install), raised.rule.id
        yield (
            Text(
                f"The commands install {pins}, to avoid {cause}.",
                f"同时安装 {pins}，以避免 {cause}。",
            )
            if pins
            else Text(f"The commands also avoid {cause}.", f"这些命令同时避免了 {cause}。")
        )
    for raised in recipe.left:
        lead = Text("Still to fix:", "仍需处理：")
        yield _from_paper(sentences([lead, raised.problem.message, raised.problem.advice]))


def passed_over(newer: Sequence[Recipe], best: Recipe | None) -> Iterator[Text]:
    """One line for each reason, with the wheels that it rules out."""
    shared = {one.rule.id for one in best.left} if best else set()
    by_reason: dict[str, tuple[Text, list[Candidate]]] = {}
    for recipe in newer:
        faults = [
            *recipe.left,
            *(one for one in recipe.taken if not one.problem.cure.install),
        ]
        own = recipe.blockers or [one for one in faults if one.rule.id not in shared]
        entry = by_reason.setdefault(own[0].rule.id if own else "", (_why_not(own), []))
        entry[1].extend(filter(None, [recipe.candidate]))
    for reason, candidates in by_reason.values():
        wheels = _summary(candidates)
        yield Text(f"Not {wheels}: {reason.en}", f"不选 {wheels}：{reason.zh}")


def _why_not(faults: Sequence[Raised]) -> Text:
    if not faults:
        return Text("It needs libraries that may not be here.", "它需要的库在本机不一定存在。")
    rule, problem = faults[0]
    if "{" not in rule.summary.en:
        return rule.summary
    lead = Text(
        "the check would say:", "装上后检查会报告："
    )  # its words take the wheel as installed
    return _from_paper(sentences([lead, problem.message]))


def _summary(candidates: Sequence[Candidate]) -> str:
    by_cuda: dict[str | None, list[str]] = {}
    for candidate in candidates:
        by_cuda.setdefault(candidate.wheel.cuda, []).append(candidate.release)
    return "; ".join(
        (listed(reversed(releases)) if len(releases) < 4 else f"{releases[-1]} - {releases[0]}")
        + (f" (CUDA {cuda})" if cuda else "")
        for cuda, releases in by_cuda.items()
    )


def assumptions(situation: Situation, recipe: Recipe) -> Iterator[Text]:
    environment = situation.environment
    facts: dict[str, object] = {"os.system": environment.os.system, "python.version": recipe.python}
    if situation.device == "gpu":
        facts["driver.cuda"] = environment.driver and environment.driver.cuda
        facts["gpus.capability"] = any(gpu.capability for gpu in situation.gpus)
    unknown = listed(path for path, fact in facts.items() if not fact)
    if unknown:
        yield Text(f"Not known, so not checked: {unknown}.", f"以下信息未知，未作检查：{unknown}。")

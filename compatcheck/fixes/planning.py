"""From a problem's cure to words and commands. All the fixes of a report share one wheel."""

from __future__ import annotations

from typing import Collection, Iterable, Sequence

from compatcheck.base.text import Language, Text, sentences
from compatcheck.facts.findings import Fix
from compatcheck.fixes.commands import commands
from compatcheck.fixes.lowering import cure_steps, wheel_steps
from compatcheck.fixes.pins import tightest, without_wheels
from compatcheck.fixes.shell import Unquotable
from compatcheck.fixes.solver import Candidate, Outcome, smallest_change
from compatcheck.matrix.entries import Cure
from compatcheck.rules.base import Raised
from compatcheck.situation.situating import Situation

_NO_WHEEL = Text(
    "No published wheel avoids this here; `compatcheck recommend` says what to change.",
    "没有已发布的安装包能在本机避开该问题；`compatcheck recommend` 会说明需要改动什么。",
)
_NO_COMMAND = Text(
    "No command is given, as a path here is redacted or cannot be quoted safely.",
    "由于路径已脱敏或无法安全地写入命令，此处不给出命令。",
)


def plan_fixes(
    raised: Sequence[Raised], situation: Situation, language: Language, ignore: Collection[str] = ()
) -> list[Fix]:
    """One Fix for each problem, in their order."""
    wanting = [one for one in raised if one.problem.cure.paddle is not None]
    faults = [one for one in wanting if one.problem.severity != "info"]
    outcome = smallest_change(situation, faults or wanting, raised, ignore) if wanting else None
    known = {one.rule.id for one in raised if one.problem.severity != "info"}
    if outcome and not faults:
        # A mere note is not worth a wheel that brings faults of its own.
        new = {one.rule.id for one in outcome.remaining if one.problem.severity != "info"} - known
        outcome = None if new else outcome
    pins = (pin for one in raised if one.rule.id in known for pin in one.problem.cure.install)
    usable = [pin for pin in pins if not without_wheels([pin], situation)]
    raised = [_with_usable_pins(one, usable, situation) for one in raised]
    return [_fix(one, outcome, bool(faults), known, situation, language) for one in raised]


def _with_usable_pins(raised: Raised, others: Sequence[str], situation: Situation) -> Raised:
    problem = raised.problem
    impossible = ", ".join(without_wheels(problem.cure.install, situation))
    if not impossible:
        cure = problem.cure._replace(install=tuple(tightest(problem.cure.install, others)))
        return raised._replace(problem=problem._replace(cure=cure))
    older = Text(
        f"{impossible} has no wheel for this Python, so that takes an older Python.",
        f"{impossible} 没有适用于当前 Python 的安装包，需要改用较旧的 Python。",
    )
    advice, cure = sentences([problem.advice, older]), problem.cure._replace(install=())
    return raised._replace(problem=problem._replace(advice=advice, cure=cure))


def _fix(
    raised: Raised,
    outcome: Outcome | None,
    wheel_must_change: bool,
    known: Collection[str],
    situation: Situation,
    language: Language,
) -> Fix:
    problem = raised.problem
    cure, wants_wheel = problem.cure, problem.cure.paddle is not None
    # A pin or a library for the old wheel is of no use once that wheel has to go.
    of_wheel = any(path.startswith("paddle.") for path in problem.facts)
    moot = wheel_must_change and of_wheel and problem.severity != "info"
    try:
        if outcome and (wants_wheel or moot) and outcome.cures(raised):
            pins = pins_of(one for one in outcome.pinned if one.rule.id not in known)
            text = sentences(
                [problem.advice if wants_wheel else None, _swap_text(outcome.candidate)]
            )
            steps = [
                *cure_steps(Cure(uninstall=cure.uninstall)),
                *wheel_steps(outcome.candidate, pins, situation),
            ]
        else:
            if (
                outcome and moot and not wants_wheel
            ):  # the same fault, as the new wheel will have it
                same = (one.problem for one in outcome.remaining if one.rule.id == raised.rule.id)
                problem = next(same, problem)
            stuck = wants_wheel and problem.severity != "info" and not cure.install
            text = sentences([problem.advice, _NO_WHEEL if stuck or not problem.advice else None])
            steps = [*cure_steps(cure), *problem.steps]
        lines = commands(steps, situation.environment)
    except Unquotable:
        text, lines = sentences([problem.advice, _NO_COMMAND]), ()
    return Fix(text.say(language), lines)


def pins_of(pinned: Iterable[Raised]) -> list[str]:
    return tightest(pin for one in pinned for pin in one.problem.cure.install)


def wheel_name(candidate: Candidate) -> Text:
    wheel = candidate.wheel
    name = f"{wheel.distribution} {candidate.release}"
    if wheel.cuda:
        return Text(f"{name} for CUDA {wheel.cuda}", f"{name}（CUDA {wheel.cuda}）")
    return Text(name, name)


def _swap_text(candidate: Candidate) -> Text:
    name = wheel_name(candidate)
    swap = Text(f"These commands install {name.en}.", f"以下命令会安装 {name.zh}。")
    return sentences([swap, system_needs(candidate)])


def system_needs(candidate: Candidate) -> Text | None:
    wheel = candidate.wheel
    needs = Text(
        f"It takes CUDA {wheel.cuda} and cuDNN {wheel.cudnn} from the system.",
        f"它需要系统提供 CUDA {wheel.cuda} 和 cuDNN {wheel.cudnn}。",
    )
    return needs if wheel.cuda and not wheel.pip_cuda else None


def install_commands(candidate: Candidate, pins: Sequence[str], situation: Situation) -> list[str]:
    return list(commands(wheel_steps(candidate, pins, situation), situation.environment))

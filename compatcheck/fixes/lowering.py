"""Cures and wheels as steps."""

from __future__ import annotations

from typing import Iterable, Sequence

from compatcheck.base import versions
from compatcheck.base.names import is_paddle
from compatcheck.fixes.pins import merged
from compatcheck.fixes.wheels import Candidate
from compatcheck.matrix.entries import Cure
from compatcheck.rules.base import Problem
from compatcheck.rules.steps import (
    ImportFirst,
    Install,
    Remove,
    SetVariable,
    Step,
    Supply,
    SystemInstall,
)
from compatcheck.situation.situating import Situation


def cure_steps(cure: Cure) -> list[Step]:
    """All of a cure but its wheel."""
    return [
        *([Remove(cure.uninstall)] if cure.uninstall else []),
        *([Install(cure.install)] if cure.install else []),
        *map(ImportFirst, cure.import_first),
        *(SetVariable(name, value) for name, value in cure.set.items()),
        *(SetVariable(name, None) for name in cure.unset),
        *([SystemInstall(cure.apt, cure.yum)] if cure.apt or cure.yum else []),
    ]


def own_steps(problem: Problem) -> list[Step]:
    return [*cure_steps(problem.cure), *problem.steps]


def _is_pins(step: Step) -> bool:
    return isinstance(step, Install) and not step.options


def pins_in(steps: Iterable[Step]) -> list[str]:
    installs = (step for step in steps if isinstance(step, Install) and not step.options)
    return merged(pin for step in installs for pin in step.requirements)


def other_than_pins(steps: Iterable[Step]) -> list[Step]:
    # Steps of two kinds can be equal as tuples.
    unique = {(type(step), step): step for step in steps if not _is_pins(step)}
    return list(unique.values())


def combined(steps: Iterable[Step]) -> list[Step]:
    """Each step once. The pins go in one install, after any step that could undo them."""
    steps = list(steps)
    pins, others = pins_in(steps), other_than_pins(steps)
    first = [one for kind in (Remove, Supply) for one in others if isinstance(one, kind)]
    last = [one for one in others if not isinstance(one, (Remove, Supply))]
    return [*first, *([Install(tuple(pins))] if pins else []), *last]


def wheel_steps(candidate: Candidate, pins: Sequence[str], situation: Situation) -> list[Step]:
    """Put a wheel in place of whatever Paddle is there, with these other requirements."""
    wheel, paddle = candidate.wheel, situation.paddle
    present = [name for name in paddle.distributions if is_paddle(name)]
    if not present and situation.environment.paddle is not None:
        present = ["paddlepaddle", "paddlepaddle-gpu"]
    # pip replaces neither a rival distribution nor another build of the same version.
    in_the_way = present != [wheel.distribution] or versions.agree(
        paddle.version, candidate.release
    )
    installer = situation.environment.installer
    from_conda = installer.manager not in ("uv", "poetry") and set(present) & set(installer.managed)
    steps: list[Step] = [Remove(tuple(present))] if present and (in_the_way or from_conda) else []
    requirement = candidate.requirement
    if pins and wheel.install:  # Paddle's index may not have them
        return [*steps, Install(tuple(pins)), Install((requirement,), wheel.install)]
    return [*steps, Install((requirement, *pins), wheel.install)]

"""Ranges that keep an installer from moving other packages into a fault."""

from __future__ import annotations

from typing import Collection, Iterable

from compatcheck.base import versions
from compatcheck.base.names import is_paddle
from compatcheck.fixes.paper import with_steps
from compatcheck.fixes.pins import allows, known_newest, merged, name_of
from compatcheck.fixes.settling import Sketch, worse
from compatcheck.matrix.histories import History
from compatcheck.rules.engine import judge
from compatcheck.rules.steps import Install, Step


def guarded(steps: Iterable[Step], sketch: Sketch, ignore: Collection[str]) -> list[Step]:
    """`sketch` is the environment after the whole plan."""
    return [_guarded(one, sketch, ignore) if isinstance(one, Install) else one for one in steps]


def _guarded(step: Install, sketch: Sketch, ignore: Collection[str]) -> Install:
    names = set(map(name_of, step.requirements))
    # Paddle and its own dependencies ask little of each other.
    basic = {one.id for one in sketch.situation.matrix.dependencies} | {"setuptools", "pip"}
    if step.options or all(name in basic or is_paddle(name) for name in names):
        return step
    guards = merged([*_against_faults(sketch, basic, ignore), *_against_new_majors(sketch)])
    return step._replace(keep=tuple(pin for pin in guards if name_of(pin) not in names))


def _against_faults(sketch: Sketch, names: Collection[str], ignore: Collection[str]) -> list[str]:
    """Raise the packages to their newest on paper, and take the pins that the rules ask for."""
    have = sketch.situation.environment.packages
    newest = [
        f"{name}>={version}"
        for name, version in known_newest(sketch.situation).items()
        if name in names and have.get(name)
    ]
    raised = judge(with_steps(sketch.situation, [Install(tuple(newest))]), ignore).raised
    pins = (pin for one in worse(raised, sketch.remaining) for pin in one.problem.cure.install)
    return [pin for pin in pins if name_of(pin) in names and allows(pin, have.get(name_of(pin)))]


def _against_new_majors(sketch: Sketch) -> list[str]:
    have, newest = sketch.situation.environment.packages, known_newest(sketch.situation)
    majors = (
        (one.id, versions.numbers(have.get(one.id))[:1])
        for one in sketch.situation.matrix.entries("history", History)
        if one.compiled_against
    )
    return [
        f"{name}<{major[0] + 1}"
        for name, major in majors
        if major and major < versions.numbers(newest.get(name))[:1]
    ]

"""Packages that a fix has left with a dependency that is too old for them."""

from __future__ import annotations

from typing import Mapping

from compatcheck.base import versions
from compatcheck.base.names import is_paddle
from compatcheck.fixes.pins import allows, name_of, range_of
from compatcheck.matrix.job_entries import Program
from compatcheck.probes import inventory
from compatcheck.probes.job.packages import Site
from compatcheck.probes.job.requirements import declared_requirements
from compatcheck.rules.steps import Install
from compatcheck.session.fixing.record import Package
from compatcheck.session.fixing.workplace import Workplace


def follow_down(before: Mapping[str, Package], place: Workplace) -> Install | None:
    """Named beside the lowered packages, each is moved to a release that accepts them."""
    interpreter = place.interpreter
    now = inventory.distributions(interpreter)
    lowered = {
        name: one.version
        for name, one in now.items()
        if name in before and versions.numbers(one.version) < versions.numbers(before[name].version)
    }
    # Which Paddle and which suite to use is for the rules to say.
    programs = {one.package for one in place.matrix.entries("program", Program)}
    movable = [
        one
        for name, one in now.items()
        if lowered and name not in (*programs, *lowered) and not is_paddle(name)
        if inventory.is_from_index(one)
    ]
    site = Site(interpreter)
    left = [
        one.name
        for one in movable
        for pin in declared_requirements(one, site, interpreter)
        if name_of(pin) in lowered and ">" in range_of(pin)
        if allows(pin, before[name_of(pin)].version) and not allows(pin, lowered[name_of(pin)])
    ]
    held = tuple(f"{name}=={version}" for name, version in lowered.items())
    return Install(tuple(dict.fromkeys(left)), keep=held) if left else None

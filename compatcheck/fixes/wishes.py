"""What a recipe is to install besides Paddle: a suite, a checkout's requirements, or a file's."""

from __future__ import annotations

from typing import NamedTuple

from compatcheck.base import versions
from compatcheck.base.names import is_paddle
from compatcheck.facts.environment import Environment
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.fixes.designs.resolving import brought_by
from compatcheck.fixes.pins import allows, name_of, releases_of
from compatcheck.matrix.entries import Suite
from compatcheck.matrix.job_entries import SuiteRelease
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import Situation


class Wish(NamedTuple):
    pins: tuple[str, ...] = ()  # to name in the command
    implied: tuple[str, ...] = ()  # what those bring, as far as the matrix knows
    suite: Suite | None = None  # one that is still to be installed
    # For a suite that runs from its source tree: whether the command runs in that tree.
    in_checkout: bool | None = None
    fixed: str | None = None  # the pin on the suite, where the user names its release


def wishes_for(situation: Situation, intent: Intent, found: Environment) -> list[Wish]:
    """The best first. `found` is the machine before the release that the user names is laid on."""
    design, checkout, matrix = found.design, found.checkout, situation.matrix
    if design:
        pins = tuple(pin for pin in design.requirements if not is_paddle(name_of(pin)))
        return [Wish(pins, tuple(one for pin in pins for one in brought_by(pin, situation)))]
    name = intent.workload or (checkout and checkout.suite)
    suite = next((one for one in matrix.suites if one.id == name), None)
    if suite is None:
        return [Wish()]
    today = next(
        (one for one in matrix.entries("suite_release", SuiteRelease) if one.id == name), None
    )
    if checkout and checkout.suite == name:
        return [_in_checkout(suite, today, found)]
    have = found.packages.get(suite.package, UNKNOWN)
    # A report that has a Paddle and is silent on the suite is from someone who has the suite too.
    if have == situation.environment.packages.get(suite.package) and have:
        return [Wish()]
    if have is UNKNOWN and found.paddle and not intent.workload_version:
        return [Wish()]
    if today and today.checkout:
        return [Wish((*today.requires, *today.undeclared), today.brings, suite, in_checkout=False)]
    releases = _releases(suite, today, intent.workload_version, situation)
    undeclared = today.undeclared if today else ()
    fixed = releases[0] if intent.workload_version else None
    return [
        Wish((pin, *undeclared), brought_by(pin, situation), suite, fixed=fixed) for pin in releases
    ]


def _in_checkout(suite: Suite, today: SuiteRelease | None, found: Environment) -> Wish:
    declared = found.requirements.get(suite.package)
    undeclared = today.undeclared if today else ()
    wanted = (*(declared or ()), *undeclared)
    if found.paddle and all(_is_met(pin, found) for pin in wanted):
        return Wish()
    known = (*(() if declared else today.requires), *today.brings) if today else ()
    return Wish(undeclared, (*(declared or ()), *known), suite, in_checkout=True)


def _is_met(pin: str, found: Environment) -> bool:
    have = found.packages.get(name_of(pin), UNKNOWN)
    return have is UNKNOWN or versions.is_develop(have) or allows(pin, have)


def _releases(
    suite: Suite, today: SuiteRelease | None, version: str | None, situation: Situation
) -> list[str]:
    """Pins on the suite, newest first. An older release is for where the newest cannot run."""
    listed = releases_of(suite.package, situation)
    if version:
        series = version.count(".") < 2
        last = next(
            (one for one in reversed(listed) if series and versions.agree(version, one)), None
        )
        return [f"{suite.package}=={last or version + '.*' * series}"]
    stable = [one for one in reversed(listed) if one.replace(".", "").isdigit()]
    newest = dict.fromkeys([*([today.version] if today else []), *stable])
    return [f"{suite.package}=={one}" for one in newest] or [suite.package]

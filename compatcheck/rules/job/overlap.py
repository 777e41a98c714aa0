"""One cause, one finding: a known fault has better words and cures than a flaw that was read."""

from __future__ import annotations

from compatcheck.base.names import split_requirement
from compatcheck.facts.job import PADDLE, Flaw
from compatcheck.rules.base import Raised
from compatcheck.rules.job import cures, imports
from compatcheck.situation.situating import Situation


def settle(raised: list[Raised], situation: Situation) -> list[Raised]:
    """A known fault takes the place of the flaws that it tells of, and gains their certainty."""
    job = situation.environment.job
    if not job.flaws:
        return raised
    flaws = [one for one in job.flaws if imports.severity_of(one, situation)]
    settled = []
    told: list[Flaw] = []
    for one in raised:
        own = [flaw for flaw in flaws if _tells_of(one, flaw, situation)]
        certain = any(imports.severity_of(flaw, situation) == "error" for flaw in own)
        settled.append(
            one._replace(problem=one.problem._replace(severity="error")) if certain else one
        )
        told += own
    # One old release fails at one import after another; moving it cures them all.
    pairs = {(flaw.importer, flaw.package) for flaw in flaws if flaw.kind == "lacking"}
    repeated = [
        one for one in flaws if one.kind == "too-old" and (one.importer, one.package) in pairs
    ]
    rest = job._replace(flaws=tuple(flaw for flaw in flaws if flaw not in (*told, *repeated)))
    situation = situation._replace(environment=situation.environment._replace(job=rest))
    problems = (
        (rule, rule.check(situation) if rule in imports.RULES else problem)
        for rule, problem in settled
    )
    return [Raised(rule, problem) for rule, problem in problems if problem]


def _tells_of(raised: Raised, flaw: Flaw, situation: Situation) -> bool:
    rule, problem = raised
    at_import = rule.breaks == "import" or "import" in rule.stages
    if rule in imports.RULES or problem.severity == "info" or not at_import:
        return False
    if rule.area != "package" or flaw.kind in ("hidden", "removed"):
        return False
    shared = {*problem.facts} & {*imports.facts_of(flaw)}
    if flaw.kind == "numpy-abi":
        return {"packages.numpy", f"packages.{flaw.package}"} <= shared
    if flaw.package == PADDLE:
        return "paddle.version" in shared and len(shared) > 1
    if flaw.kind == "missing" and not flaw.package:  # only another release of its importer helps
        return f"packages.{flaw.importer}" in shared
    # Plain `setuptools` would not bring back a module that only its old releases have.
    pins = cures.for_missing([flaw], situation)[:1] if flaw.kind == "missing" else ()
    limited = [pin for pin in pins if (split_requirement(pin) or ("", ""))[1].startswith("<")]
    return f"packages.{flaw.package}" in shared and {*limited} <= {*problem.cure.install}

"""Holds compatcheck's verdict and its fixes to what real Paddle does."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from subprocess import TimeoutExpired

from scripts.installs.checker import Checker, Report
from scripts.installs.commands import CommandFailed
from scripts.installs.recipes import Recipe
from scripts.installs.venvs import Terminal, Workshop

# Another index may be out of reach, and the system's packages are not this script's to change.
_BEYOND_THE_VENV = re.compile(r"https?://|\b(sudo|apt-get|yum)\b")


@dataclass
class Result:
    job: str = "-"  # works or fails
    verdict: str = "-"  # right or wrong
    fix: str = "-"  # fixed, failed or unfixable
    findings: str = ""
    commands: list[str] = field(default_factory=list)
    mismatches: list[str] = field(default_factory=list)


def try_recipe(recipe: Recipe, workshop: Workshop, checker: Checker) -> Result:
    result = Result()
    try:
        with workshop.terminal(recipe) as terminal:
            _compare(terminal, checker, result)
    except (CommandFailed, TimeoutExpired, FileNotFoundError) as error:
        result.mismatches.append(str(error))
    return result


def _compare(terminal: Terminal, checker: Checker, result: Result) -> None:
    recipe = terminal.recipe
    failure = terminal.job_failure()
    result.job = "fails" if failure else "works"
    if failure and not (recipe.error and recipe.error in failure):
        result.mismatches.append(f"recorded: {recipe.error or 'works'}; now: {_ending(failure)}")
    elif recipe.error and not failure:
        result.mismatches.append(f"recorded: {recipe.error}; now the job works")

    report = checker.check(terminal)
    result.findings = _summary(report)
    misjudgement = misjudged(recipe, bool(failure), report)
    result.verdict = "wrong" if misjudgement else "right"
    if misjudgement:
        result.mismatches.append(misjudgement)
    replayed = checker.replay(report)
    if replayed["findings"] != report["findings"]:
        result.mismatches.append(f"--from differs in findings or their words: {_summary(replayed)}")

    if not failure or recipe.fault == "job":
        return
    if recipe.unfixable:
        result.fix = "unfixable"
        return
    result.commands = fix_commands(report, recipe.area)
    left = _left_after_fix(result.commands, terminal, checker)
    result.fix = "failed" if left else "fixed"
    result.mismatches += left


def misjudged(recipe: Recipe, job_fails: bool, report: Report) -> str | None:
    """What is wrong with the verdict, given what the job really did."""
    in_area = {one["severity"] for one in report["findings"] if one["area"] == recipe.area}
    errors_in = {one["area"] for one in report["findings"] if one["severity"] == "error"}
    if recipe.fault == "worked-around" or (job_fails and recipe.fault == "install"):
        return None if "error" in in_area else f"expected an error in {recipe.area or 'some area'}"
    if errors_in:
        return f"false alarm: an error in {', '.join(sorted(errors_in))}"
    if job_fails and recipe.fault == "some-jobs" and not in_area:
        return f"expected a warning or info in {recipe.area}"
    return None


def fix_commands(report: Report, area: str) -> list[str]:
    """Those of the errors and warnings; where there are none, those of the area's notes."""
    faults = [one for one in report["findings"] if one["severity"] != "info"]
    chosen = faults or [one for one in report["findings"] if one["area"] == area]
    return [command for one in chosen for command in one["fix"]["commands"]]


def _left_after_fix(commands: list[str], terminal: Terminal, checker: Checker) -> list[str]:
    if not commands:
        return ["the report gives no commands"]
    if any(map(_BEYOND_THE_VENV.search, commands)):
        return ["the fix was not run: it needs more than PyPI and the venv"]
    try:
        terminal.enter(*commands)
    except CommandFailed as error:
        return [f"the fix does not run: {error}"]
    left = []
    if failure := terminal.job_failure():
        left.append(f"after the fix the job fails: {_ending(failure)}")
    if (second := checker.check(terminal))["status"] != "ok":
        left.append(f"after the fix the check finds: {_summary(second)}")
    return left


def _summary(report: Report) -> str:
    return ", ".join(f"{one['id']} ({one['severity']})" for one in report["findings"])


def _ending(output: str) -> str:
    return "\n".join(output.splitlines()[-4:])

"""Write what measure.py saw into matrices/suites/: `python -m scripts.suites.record FOLDER`.

Pairs that FOLDER lacks keep their rows.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Any

from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode, encode
from compatcheck.facts.trials import Trial
from compatcheck.matrix.loading import BUILT_IN, Matrix
from compatcheck.matrix.measurements import Failure, Measurement, measurements_of
from compatcheck.probes.faulty_lines import find_faulty_lines
from compatcheck.probes.interpreter import running_job
from compatcheck.probes.job.packages import Site
from compatcheck.rules.trials import evidence_key
from compatcheck.session.judging import judge_with_trials
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import situate
from scripts.suites.recipes import recipes

_HEAD = "# Written by `python -m scripts.suites.record`; do not edit.\n"
_ERROR_LENGTH = 160
_PARTICULARS = re.compile(r" \(at | but received| But got| \[Hint|:? ['\"]?/")  # shapes and paths


def fault_of(trial: Trial, environment: Environment, matrix: Matrix) -> str | None:
    """The known fault that --deep blames. A row names one only if a plain check can raise it."""
    intent = Intent("cpu", trial.subject)
    situation = situate(environment._replace(trials=(trial,)), intent, matrix)
    known = {log.id: fault.id for fault in matrix.faults for log in fault.logs}
    known.update({name: name for fault in matrix.faults for name in fault.ids})
    raised = judge_with_trials(situation, intent).raised
    blamed = (one.rule.id for one in raised if evidence_key(trial) in one.problem.evidence)
    return next((known[name] for name in blamed if name in known), None)


def measurement_of(seen: dict[str, Any], matrix: Matrix) -> Measurement:
    recipe, environment = recipes()[seen["recipe"]], decode(Environment, seen["environment"])
    if environment.checkout:  # a fault may have been written after the run
        lines = find_faulty_lines(environment, Site(running_job()), matrix)
        environment = environment._replace(faulty_lines=lines)
    passed: dict[str, list[str]] = {}
    failed: dict[tuple[Any, str, str | None], list[str]] = {}
    for data in seen["trials"]:
        trial, models = decode(Trial, data), [data["model"]] if data["model"] else []
        if trial.outcome == "passed":
            passed.setdefault(trial.name, []).extend(models)
        else:
            error = _PARTICULARS.split(trial.detail)[0][:_ERROR_LENGTH]
            key = (trial.name, error, fault_of(trial, environment, matrix))
            failed.setdefault(key, []).extend(models)
    return Measurement(
        f"{seen['recipe']}-on-{seen['paddle']}",
        recipe["suite"],
        recipe["release"],
        seen["paddle"],
        str(environment.python.version),
        seen["date"],
        tuple(recipe["install"]),
        ("experiment:scripts/suites/recipes.toml",),
        recipe["commit"],
        recipe["variables"],
        tuple(name for name, is_there in environment.faulty_lines.items() if is_there),
        {stage: tuple(models) for stage, models in passed.items()},
        tuple(Failure(key[0], tuple(models), *key[1:]) for key, models in failed.items()),
    )


def as_toml(row: Measurement) -> str:
    """JSON's strings and lists of strings are TOML's too."""

    def assignments(table: dict[str, Any], prefix: str = "") -> list[str]:
        lines = []
        for key, value in table.items():
            is_table = isinstance(value, dict)
            lines += (
                assignments(value, f"{key}.")
                if is_table
                else [f"{prefix}{key} = {json.dumps(value)}"]
            )
        return lines

    data = encode(row)
    failures = data.pop("failures", [])
    lines = ["", "[[measurement]]", *assignments(data)]
    for failure in failures:
        lines += ["", "[[measurement.failures]]", *assignments(failure)]
    return "\n".join(lines) + "\n"


def record(folder: Path) -> None:
    matrix = Matrix()
    new = [measurement_of(json.loads(path.read_text()), matrix) for path in folder.glob("*.json")]
    for suite in {row.suite for row in new}:
        rows = {
            row.id: row for row in (*measurements_of(matrix, suite), *new) if row.suite == suite
        }
        text = _HEAD + "".join(as_toml(rows[name]) for name in sorted(rows))
        (BUILT_IN / "suites" / f"{suite}.toml").write_bytes(text.encode())


if __name__ == "__main__":
    record(Path(sys.argv[1]))

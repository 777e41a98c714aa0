"""Run one recipe of recipes.toml in real venvs, and keep all that was seen. Needs uv.

python -m scripts.suites.measure RECIPE --work FOLDER [--checkout FOLDER] [--paddle VERSION]...
Then `python -m scripts.suites.record FOLDER` writes the results into the matrix.
"""

from __future__ import annotations

import argparse
import datetime
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from compatcheck.facts.records import encode
from compatcheck.facts.trials import STAGES
from compatcheck.matrix.loading import Matrix
from compatcheck.probes.deep.child import Limits
from compatcheck.probes.deep.jobs import Job, run_job
from compatcheck.probes.host import Host
from compatcheck.probes.interpreter import ask
from compatcheck.session.live import observe
from scripts.suites.recipes import recipes

_LIMITS = Limits(in_all=7200, per_stage=900)


def build(venv: Path, python: str, paddle: str, install: list[str], folder: Path) -> None:
    shutil.rmtree(venv, ignore_errors=True)
    subprocess.run(["uv", "venv", "-q", "--python", python, venv], check=True)
    pip = ["uv", "pip", "install", "-q", "--python", str(venv)]
    subprocess.run([*pip, f"paddlepaddle=={paddle}", *install], check=True, cwd=folder)
    # The pairs share compiled modules, through PYTHONPYCACHEPREFIX.
    lines = ["import sys; sys.dont_write_bytecode = False"]
    lines += ["import zlib"] if paddle.startswith("2.6") else []
    site = next(path for path in venv.glob("**/site-packages"))
    (site / "table.pth").write_text("\n".join(lines))


def measure(recipe: dict[str, Any], venv: Path, folder: Path) -> dict[str, Any]:
    cache = {"PYTHONPYCACHEPREFIX": str(venv.parent / "compiled"), "OMP_NUM_THREADS": "1"}
    host = Host.here()._replace(
        folder=folder, variables={**os.environ, **cache, **recipe["variables"]}
    )
    interpreter = ask(host, str(venv))
    trials = []
    # A process for each model: a suite keeps state, which could spoil the next one.
    for model, config in recipe["models"].items():
        steps = (STAGES[0], *(f"{stage}:{config}" for stage in STAGES[1:]))
        job = Job(recipe["suite"], str(folder) if recipe["commit"] else "", steps)
        for step, trial in run_job(host, interpreter, job, "cpu", lambda step: None, _LIMITS):
            print(model, trial.name, trial.outcome, trial.detail[:150], flush=True)
            trials.append({"model": None if step == STAGES[0] else model, **encode(trial)})
    return {
        "date": datetime.date.today().isoformat(),
        "environment": encode(observe(host, interpreter, Matrix(), redact=False)),
        "trials": trials,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=recipes())
    parser.add_argument("--work", type=Path, required=True, help="for venvs and results")
    parser.add_argument("--checkout", type=Path, help="the suite's source, at the recipe's commit")
    parser.add_argument("--paddle", action="append", help="default: all of the recipe's")
    parser.add_argument("--python", help="the interpreter, if uv does not find the recipe's")
    arguments = parser.parse_args()
    recipe = recipes()[arguments.recipe]
    if bool(recipe["commit"]) != bool(arguments.checkout):
        parser.error("--checkout goes with the recipes that name a commit, and only with them")
    work = arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    venv, folder = work / f"venv-{arguments.recipe}", (arguments.checkout or work).resolve()
    for paddle in arguments.paddle or recipe["paddles"]:
        print("==", arguments.recipe, paddle, flush=True)
        build(venv, arguments.python or recipe["python"], paddle, recipe["install"], folder)
        seen = {"recipe": arguments.recipe, "paddle": paddle, **measure(recipe, venv, folder)}
        (work / f"{arguments.recipe}-{paddle}.json").write_text(json.dumps(seen, indent=1))
    shutil.rmtree(venv)


if __name__ == "__main__":
    main()

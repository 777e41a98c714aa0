#!/usr/bin/env python3
"""Hold compatcheck to real Paddle, on the installs in recipes.toml.

For each recipe: build the venv from PyPI, run the job, and compare the verdict with what happened.
Replay the report through --from. If the job failed, run the report's commands, the job and a
second check. Exits 1 on any mismatch.

Needs x86_64 Linux with no NVIDIA driver, the recipes' Pythons (from pyenv or on PATH), and for
some recipes qemu-x86_64, micromamba, unshare and libGL. Builds under $TMPDIR, in less than 10 GB.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scripts.installs import recipes
from scripts.installs.checker import Checker
from scripts.installs.comparison import Result, try_recipe
from scripts.installs.venvs import Workshop

_ROW = "{:<35} {:<5} {:<7} {:<10} {:>7}  {}"


def main() -> int:
    chosen = _chosen_recipes()
    started = time.monotonic()
    results = []
    with tempfile.TemporaryDirectory(prefix="real-installs-") as scratch:
        workshop, checker = Workshop(Path(scratch)), Checker(Path(scratch, "checker"))
        print(_ROW.format("recipe", "job", "verdict", "fix", "seconds", "findings"), flush=True)
        for recipe in sorted(chosen, key=recipes.build_order):
            recipe_started = time.monotonic()
            results.append(try_recipe(recipe, workshop, checker))
            _print_row(recipe, results[-1], time.monotonic() - recipe_started)
    _print_summary(results, time.monotonic() - started)
    return 1 if any(result.mismatches for result in results) else 0


def _chosen_recipes() -> list[recipes.Recipe]:
    known = recipes.load()
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a recipe; by default all")
    names = parser.parse_args().names
    if unknown := [name for name in names if name not in known]:
        parser.error(f"recipes.toml has no {', '.join(unknown)}")
    return [known[name] for name in dict.fromkeys(names or known)]


def _print_row(recipe: recipes.Recipe, result: Result, seconds: float) -> None:
    cells = (recipe.name, result.job, result.verdict, result.fix, round(seconds), result.findings)
    print(_ROW.format(*cells).rstrip())
    details = [f"$ {command}" for command in result.commands]
    details += [recipe.unfixable] if result.fix == "unfixable" else []
    details += [f"MISMATCH: {mismatch}" for mismatch in result.mismatches]
    for detail in details:
        print(textwrap.indent(detail, "    "))
    sys.stdout.flush()


def _print_summary(results: list[Result], seconds: float) -> None:
    right = sum(result.verdict == "right" for result in results)
    mismatched = sum(bool(result.mismatches) for result in results)
    fixes = Counter(result.fix for result in results)
    print(f"\nVerdicts: {right} of {len(results)} right.")
    print("Fixes:", ", ".join(f"{fixes[end]} {end}" for end in ("fixed", "failed", "unfixable")))
    print(f"Recipes with a mismatch: {mismatched}. Took {seconds / 60:.0f} min.")


if __name__ == "__main__":
    sys.exit(main())

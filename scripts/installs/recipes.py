"""The entries of recipes.toml."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, NamedTuple

import tomli

ROOT = Path(__file__).resolve().parents[2]


class Recipe(NamedTuple):
    name: str
    python: str
    install: tuple[str, ...]  # each is one `pip install`, as the order decides what pip resolves
    job: str  # Python source; the file names one of [jobs], by default "train"
    then: str = ""  # shell source, run after pip; the file names one of [steps]
    cpu: str = ""  # a processor for qemu to emulate
    offline: bool = False  # the job gets no network, as it would look for models there
    device: Literal["cpu", "gpu"] = "cpu"
    error: str = ""  # part of what the job printed when it was recorded; empty if it worked
    area: str = ""  # where the finding belongs
    # install: this job cannot run on it. some-jobs: most jobs can. job: the install is sound.
    # worked-around: the job avoids the install's fault, which the machine does not show.
    fault: Literal["install", "some-jobs", "job", "worked-around"] = "install"
    unfixable: str = ""  # why no command can make the job pass


def load() -> dict[str, Recipe]:
    data = tomli.loads((ROOT / "scripts/recipes.toml").read_text(encoding="utf-8"))
    recipes = {}
    for name, entry in data["recipes"].items():
        resolved = {
            "install": tuple(entry["install"]),
            "job": data["jobs"][entry.get("job", "train")],
            "then": data["steps"][entry["then"]] if "then" in entry else "",
        }
        recipes[name] = Recipe(name=name, **{**entry, **resolved})
    return recipes


def build_order(recipe: Recipe) -> tuple[str, ...]:
    """Sorted by this, recipes that begin with the same pip steps follow each other."""
    return (recipe.python, *recipe.install)

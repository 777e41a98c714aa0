"""Writes matrices/declarations.toml from the metadata of the releases in histories.toml.

python -m scripts.declarations
"""

import json
import subprocess
import sys

from packaging.requirements import Requirement

from compatcheck.base.names import normalise
from compatcheck.matrix.histories import History
from compatcheck.matrix.loading import BUILT_IN, Matrix
from compatcheck.matrix.mentions import mentioned_packages

HEADER = "# Written by scripts/declarations.py, for Python 3.10 on Linux. Do not edit.\n"
TARGET = {"python_version": "3.10", "python_full_version": "3.10.0", "extra": ""}


def declared(pin: str, python: str = sys.executable) -> tuple:
    """The name of the release's wheel, and all that it requires."""
    pip = [python, "-m", "pip", "install", "-q", "--dry-run", "--no-deps", "--ignore-installed"]
    target = ["--python-version", "3.10", "--only-binary", ":all:", "--target", "unused"]
    (item,) = json.loads(subprocess.check_output([*pip, *target, "--report", "-", pin]))["install"]
    lines = map(Requirement, item["metadata"].get("requires_dist", ()))
    wanted = (one for one in lines if not one.marker or one.marker.evaluate(TARGET))
    requires = [normalise(one.name) + str(one.specifier) for one in wanted]
    return item["download_info"]["url"].rpartition("/")[2], requires


def main() -> None:
    matrix, text = Matrix(), HEADER
    named = mentioned_packages(matrix)
    for history in matrix.entries("history", History):
        for pin in (f"{history.id}=={release}" for release in history.releases):
            wheel, requires = declared(pin)
            kept = [one for one in requires if Requirement(one).name in named]
            text += f'\n[[declaration]]\nid = "{pin}"\nrequires = {json.dumps(kept)}\n'
            text += f'sources = ["wheel:{wheel}"]\n'
    (BUILT_IN / "declarations.toml").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()

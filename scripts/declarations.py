"""Writes matrices/declarations.toml from the metadata of the releases in histories.toml.

python -m scripts.declarations
"""

import json
import subprocess
import sys

from packaging.requirements import Requirement

from compatcheck.base import versions
from compatcheck.base.names import normalise
from compatcheck.matrix.histories import History
from compatcheck.matrix.loading import BUILT_IN, Matrix
from compatcheck.matrix.mentions import mentioned_packages

HEADER = """\
# Written by scripts/declarations.py. Do not edit. The suites are read for Python 3.10 on Linux,
# and Paddle for 3.12, whose venvs start without setuptools.
"""


def declared(pin: str, python: str = sys.executable) -> tuple:
    """The name of the release's wheel, and all that it requires."""
    version = "3.12" if pin.startswith("paddlepaddle==") else "3.10"
    pip = [python, "-m", "pip", "install", "-q", "--dry-run", "--no-deps", "--ignore-installed"]
    target = ["--python-version", version, "--only-binary", ":all:", "--target", "unused"]
    (item,) = json.loads(subprocess.check_output([*pip, *target, "--report", "-", pin]))["install"]
    lines = map(Requirement, item["metadata"].get("requires_dist", ()))
    values = {"python_version": version, "python_full_version": f"{version}.0", "extra": ""}
    wanted = (one for one in lines if not one.marker or one.marker.evaluate(values))
    requires = [normalise(one.name) + str(one.specifier) for one in wanted]
    return item["download_info"]["url"].rpartition("/")[2], requires


def entry(pin: str, matrix: Matrix) -> str:
    wheel, requires = declared(pin)
    kept = [one for one in requires if Requirement(one).name in mentioned_packages(matrix)]
    keys = {"id": pin, "requires": kept, "sources": [f"wheel:{wheel}"]}
    return "\n[[declaration]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())


def suites(matrix: Matrix) -> list:
    histories = matrix.entries("history", History)
    return [f"{one.id}=={release}" for one in histories for release in one.releases]


def paddles(matrix: Matrix) -> list:
    """Of each series on PyPI, the last release."""
    wheels = (one for one in matrix.wheels if (one.system, one.device) == ("Linux", "cpu"))
    on_pypi = (one for one in wheels if one.offered and not one.install and "3.12" in one.python)
    releases = sorted((one for wheel in on_pypi for one in wheel.releases), key=versions.numbers)
    return list({versions.major_minor(one): f"paddlepaddle=={one}" for one in releases}.values())


if __name__ == "__main__":
    built_in = Matrix()
    entries = (entry(pin, built_in) for pin in (*suites(built_in), *paddles(built_in)))
    (BUILT_IN / "declarations.toml").write_text(HEADER + "".join(entries), encoding="utf-8")

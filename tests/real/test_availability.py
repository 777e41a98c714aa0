"""The matrix's oldest and newest releases for each Python, against the index."""

import re
import subprocess

import pytest

from compatcheck.matrix.entries import Availability
from compatcheck.situation.pythons import fresh_venv
from tests.real import lab
from tests.support import MATRIX

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    "entry", MATRIX.entries("availability", Availability), ids=lambda one: one.id
)
def test_the_index_agrees(entry, tmp_path):
    pip = lab.venv("pip", "3.11", "pip>=26")  # older ones list source releases too
    for python in {*entry.oldest, *entry.newest, *entry.last}:
        command = [
            pip / "bin/python",
            "-m",
            "pip",
            "index",
            "versions",
            entry.id,
            "--only-binary=:all:",
        ]
        command += ["--python-version", python]
        command += ["--abi", "cp27mu"] if python == "2.7" else []
        listing = subprocess.check_output(command, text=True)
        releases = re.search("Available versions: (.*)", listing).group(1).split(", ")
        assert entry.oldest.get(python, releases[-1]) == releases[-1], python
        assert entry.last.get(python, releases[0]) == releases[0], python
        if entry.newest.get(python, releases[0]) != releases[0]:
            # An index may leave out a file's Requires-Python, which pip then reads from the wheel.
            dry_run = ["install", "--dry-run", "--no-deps", "--target", tmp_path]
            chosen = subprocess.check_output([*command[:3], *dry_run, *command[5:]], text=True)
            assert chosen.split()[-1].endswith(f"-{entry.newest[python]}"), python


@pytest.mark.parametrize("python", ["3.11", "3.12"])
def test_a_new_venv_holds_what_the_matrix_says(python, tmp_path):

    subprocess.check_call([lab.interpreter(python), "-m", "venv", tmp_path])
    found = {one.name.partition("-")[0] for one in tmp_path.glob("lib/*/*/*.dist-info")}
    assert found == {name for name, one in fresh_venv(python, MATRIX).items() if one}

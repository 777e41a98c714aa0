"""The releases that a plan may move a suite to, against the index."""

import re
import subprocess

import pytest

from compatcheck.matrix.histories import History
from tests.real import lab
from tests.support import MATRIX

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    "entry",
    [one for one in MATRIX.entries("history", History) if one.releases],
    ids=lambda one: one.id,
)
def test_each_release_is_published(entry):
    pip = lab.venv("pip", "3.11", "pip>=26")
    command = [pip / "bin/python", "-m", "pip", "index", "versions", "--pre", entry.id]
    listing = subprocess.check_output([*command, "--python-version", "3.10"], text=True)
    assert set(entry.releases) <= set(re.search("versions: (.*)", listing).group(1).split(", "))

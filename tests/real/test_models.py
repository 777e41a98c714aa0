"""What `--model` and the check of the caches foresee, against what real Paddles then do."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.real import lab
from tests.support import run_command

pytestmark = pytest.mark.real

JOB = Path(__file__).parents[1] / "models/job.py"
RELEASES = ("2.6.2", "3.0.0", "3.2.2")


def python(release):
    return (
        lab.venv(f"models-{release}", "3.11", f"paddlepaddle=={release} setuptools") / "bin/python"
    )


def job(release, verb, *folders):
    """The folders that worked. A crash ends the list."""
    done = subprocess.run([python(release), JOB, verb, *folders], capture_output=True, text=True)
    return [line[6:] for line in done.stdout.splitlines() if line.startswith("works ")]


def errors(release, *flags, **variables):
    done = run_command("--python", python(release), "--format", "json", *flags, **variables)
    findings = json.loads(done.out)["findings"]
    return [one["id"] for one in findings if (one["area"], one["severity"]) == ("files", "error")]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    folders = []
    for release in RELEASES:
        folders += job(release, "save", root / f"{release}-plain", root / f"{release}-pooling")
    assert len(folders) == 2 * len(RELEASES)
    cut = shutil.copytree(folders[0], root / "cut")
    os.truncate(cut / "inference.pdiparams", 32)
    return [str(cut), *folders, str(JOB.with_name("3.3.1"))]


@pytest.mark.parametrize("release", RELEASES)
def test_an_error_is_foreseen_exactly_where_the_model_fails(release, saved):
    quiet = [folder for folder in saved if not errors(release, "--model", folder)]
    assert quiet == job(release, "run", *saved)
    assert 2 <= len(quiet) <= len(saved) - 2


@pytest.mark.parametrize("blocked", ["", ".cache", "home"])
def test_the_import_fails_exactly_where_that_is_foreseen(blocked, tmp_path):
    home = tmp_path / "home" if blocked == "home" else tmp_path
    if blocked:
        (tmp_path / blocked).write_text("")
    variables = {"HOME": str(home / "user" if blocked == "home" else home), "TMPDIR": str(tmp_path)}
    done = subprocess.run([python("3.2.2"), "-c", "import paddle"], env={**os.environ, **variables})
    assert errors("3.2.2", **variables) == ["home-not-writable"] * (done.returncode != 0)
    assert (done.returncode != 0) == (blocked == ".cache")

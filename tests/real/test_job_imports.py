"""What the plain check reads from a real suite's files, against what its imports really do."""

import json
import subprocess

import pytest

from tests.real import lab
from tests.support import run_command

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def venv():
    wanted = "paddlepaddle==2.6.2 paddleseg==2.8.0 numpy==2.4.6 scipy==1.17.1"
    return lab.venv("seg-262", "3.11", f"--no-compile {wanted}")


def check(venv, folder):
    report = json.loads(run_command("--python", venv, "--format", "json", cwd=folder).out)
    return {one["id"] for one in report["findings"] if one["severity"] == "error"}


def runs(venv, folder, code):
    done = subprocess.run([venv / "bin/python", "-c", code], cwd=folder, capture_output=True)
    return done.returncode == 0


@pytest.mark.quick
def test_the_errors_are_those_that_the_imports_meet(venv, tmp_path):
    errors = check(venv, tmp_path)
    assert errors - {"zlib-crash-after-import"} == {"opencv-built-for-numpy-1"}
    assert not runs(venv, tmp_path, "import cv2")
    # Whether it crashes depends on how this Python was linked.
    job = "import paddle, scipy.ndimage, sklearn.metrics"
    assert runs(venv, tmp_path, job) == ("zlib-crash-after-import" not in errors)
    assert runs(venv, tmp_path, f"import zlib; {job}")


@pytest.mark.parametrize(("name", "harms"), [("random.py", True), ("turtle.py", False)])
def test_a_file_is_blamed_only_if_the_job_meets_it(venv, tmp_path, name, harms):
    (tmp_path / name).write_text("x = 1\n")
    assert ("import-hidden" in check(venv, tmp_path)) is harms
    assert runs(venv, tmp_path, "import zlib, paddle") is not harms

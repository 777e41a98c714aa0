"""`compatcheck fix` with the real pip and small local wheels: killed, doubled and misdirected."""

import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from tests.installs import add_dependencies, add_paddle
from tests.real import lab
from tests.session.test_fixing import FAULT
from tests.support import clean_variables, run_command

pytestmark = pytest.mark.real


def add_wheel(folder, version, modules):
    with zipfile.ZipFile(folder / f"big-{version}-py3-none-any.whl", "w") as wheel:
        for index in range(modules):
            wheel.writestr(f"big/m{version[0]}_{index}.py", "x = 1\n" * 50)
        metadata = f"big-{version}.dist-info"
        wheel.writestr(
            f"{metadata}/METADATA", f"Metadata-Version: 2.1\nName: big\nVersion: {version}"
        )
        wheel.writestr(f"{metadata}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{metadata}/RECORD", "".join(f"{one},,\n" for one in wheel.namelist()))


@pytest.fixture
def place(tmp_path):
    """A venv in which big 2.0 is at fault. Gives its site-packages, and how to start `fix`."""
    for name in ("wheels", "matrix", "job"):
        (tmp_path / name).mkdir()
    add_wheel(tmp_path / "wheels", "1.0", 2000)
    add_wheel(tmp_path / "wheels", "2.0", 3)
    fault = FAULT.format(
        name="big", when='"packages.big" = ">=2"', cure='install = ["big<2"]', severity="error"
    )
    (tmp_path / "matrix/big.toml").write_text(fault, encoding="utf-8")
    variables = clean_variables(PIP_NO_INDEX="1", PIP_FIND_LINKS=str(tmp_path / "wheels"))
    subprocess.check_call([lab.interpreter("3.12"), "-m", "venv", tmp_path / "env"])
    subprocess.check_call([tmp_path / "env/bin/pip", "install", "big"], env=variables)
    site = tmp_path / "env/lib/python3.12/site-packages"
    add_paddle(site)
    add_dependencies(site)

    def start(*flags, **more):
        where = ["--python", tmp_path / "env", "--matrix", tmp_path / "matrix", "--format", "json"]
        return subprocess.Popen(
            [sys.executable, "-I", "-m", "compatcheck", "fix", "--yes", *where, *flags],
            env={**variables, **more},
            cwd=tmp_path / "job",
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    return site, start


def result(process):
    return json.loads(process.communicate(timeout=600)[0])["fix"]


def files(site):
    return sorted(one for one in site.rglob("*") if "__pycache__" not in one.parts)


def test_undo_after_a_kill_in_the_middle_of_an_install(place):
    site, start = place
    before, process = files(site), start()
    while not (site / "big/m1_100.py").exists():
        assert process.poll() is None
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert result(start("--undo"))["ending"] == "restored"
    assert files(site) == before


def test_of_two_runs_at_once_only_one_installs(place):
    _, start = place
    results = [result(one) for one in [start(), start()]]
    assert [one["ending"] for one in results] == ["clean", "clean"]
    assert sorted(len(one["ran"]["commands"]) for one in results) == [0, 1]


def test_pip_is_neither_the_job_s_file_nor_sent_elsewhere(place, tmp_path):
    site, start = place
    (tmp_path / "job/pip.py").write_text("open('ran', 'w')")
    assert result(start(PIP_TARGET=str(tmp_path / "elsewhere")))["ending"] == "clean"
    assert (site / "big-1.0.dist-info").exists()
    assert [*tmp_path.glob("elsewhere"), *tmp_path.rglob("ran")] == []


def test_under_uv_run_with_the_project_s_environment_is_checked(tmp_path):
    uv, root = lab.venv("fix-tools", "3.11", "uv poetry") / "bin/uv", Path(__file__).parents[2]
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "job"\nversion = "1"\n')
    subprocess.check_call([uv, "sync", "--python", lab.interpreter("3.11")], cwd=tmp_path)
    add_paddle(tmp_path / ".venv/lib/python3.11/site-packages")
    ask = [uv, "run", "--no-sync", "--with", root, "compatcheck", "--format", "json", "--no-redact"]
    report = json.loads(subprocess.run(ask, cwd=tmp_path, capture_output=True).stdout)
    assert report["environment"]["python"]["prefix"] == str(tmp_path / ".venv")
    assert report["environment"]["installer"]["manager"] == "uv"

    beside = json.loads(run_command("--format", "json", "--no-redact", cwd=tmp_path).out)
    (missing,) = (one for one in beside["findings"] if one["id"] == "paddle-missing")
    assert (missing["fix"]["commands"], str(tmp_path / ".venv") in missing["fix"]["text"]) == (
        [],
        True,
    )

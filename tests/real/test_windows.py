"""The machine of PaddleYOLO's report 132, rebuilt under Wine around the real Windows wheel."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests import standins
from tests.real import lab
from tests.real.test_gpu_wheel import faults, finding
from tests.standins import Card, Fault, Machine

pytestmark = pytest.mark.real

REPOSITORY = Path(__file__).absolute().parents[2]
WINE = REPOSITORY / "scripts/wine.sh"
MACHINE = Machine("531.14", "12.1", [Card("NVIDIA GeForce GTX 1070", "6.1", 8192)])
BUG = "empty-tensor-broadcast"


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module")
def venv():
    command = [WINE, "venv", "gpu-231", "paddlepaddle-gpu==2.3.1", "numpy<2", "setuptools"]
    return Path(subprocess.check_output(command, text=True).strip())


@pytest.fixture(scope="module")
def driver(venv):
    """The stand-ins that scripts/wine.sh built. It has installed nvml.dll, but not nvcuda.dll."""
    return lab.folder() / "wine/standins"


@pytest.fixture(scope="module")
def toolkit(tmp_path_factory):
    """CUDA 10.1 with cuDNN copied into it, in a folder whose name needs quotes."""
    home = tmp_path_factory.mktemp("programs") / "CUDA (x64) & tools" / "v10.1"
    for library in ("cudnn64_7.dll", "cublas64_10.dll"):
        standins.compile_library("cudnn.c", home / "bin" / library, "Windows")
    (home / "bin/nvcc.exe").touch()
    (home / "version.txt").write_text("CUDA Version 10.1.243\r\n")
    return home


@pytest.fixture
def wine(venv, driver, toolkit, tmp_path):
    """Runs scripts/wine.sh on that machine."""

    def wine(*arguments, machine=MACHINE, path=(toolkit / "bin",), **variables):
        variables = {
            **os.environ,
            **machine.variables(on_windows(driver), "Windows"),
            "WINEPATH": ";".join(map(on_windows, [driver / "System32", *path])),
            "CUDA_PATH": on_windows(toolkit),
            "LC_ALL": "C.UTF-8",
            **variables,
        }
        return subprocess.run([WINE, *arguments], cwd=tmp_path, env=variables, capture_output=True)

    return wine


@pytest.fixture
def compatcheck(wine, venv):
    def compatcheck(*arguments, **settings):
        python = on_windows(venv)
        done = wine("python", "-m", "compatcheck", "--python", python, *arguments, **settings)
        assert b"Traceback" not in done.stderr
        return done

    return compatcheck


@pytest.fixture
def check(compatcheck):
    def check(*arguments, **settings):
        done = compatcheck("--format", "json", *arguments, **settings)
        report = json.loads(done.stdout)
        assert done.returncode == (report["status"] == "error")
        assert "probe_errors" not in report["environment"]
        return report

    return check


def test_the_reports_facts_are_rebuilt_and_its_bug_is_raised(check):
    report = check("--workload", "paddleyolo")
    environment = report["environment"]
    paddle, libraries = environment["paddle"], environment["libraries"]
    assert (environment["os"]["system"], environment["os"]["machine"]) == ("Windows", "x86_64")
    assert environment["python"]["version"].startswith("3.9.")
    assert (paddle["version"], paddle["device"], paddle["cuda"]) == ("2.3.1", "gpu", "10.2")
    assert paddle["gpu_archs"] == [f"sm_{arch}" for arch in (35, 50, 52, 60, 61, 70, 75)]
    assert (environment["driver"]["cuda"], environment["gpus"][0]["capability"]) == ("12.1", "6.1")
    assert (libraries["toolkit"]["version"], libraries["cudnn"]["version"]) == ("10.1", "7.6.5")

    assert faults(report) == {BUG: "error"}
    assert finding(report, "toolkit-differs")["severity"] == "info"
    (install,) = (one for one in finding(report, BUG)["fix"]["commands"] if " install " in one)
    assert "paddlepaddle-gpu==3." in install
    assert "/cu118/" in install


def test_deep_reproduces_its_error(check):
    report = check("--deep", "--device", "cpu", "--workload", "paddleyolo")
    trials = report["environment"]["trials"]
    (failed,) = (trial for trial in trials if trial["outcome"] != "passed")
    assert (len(trials), failed["name"], failed["outcome"]) == (6, BUG, "raised")
    assert "(PreconditionNotMet) The meta data must be valid" in failed["detail"]
    assert "[operator < elementwise_sub > error]" in failed["detail"]
    assert faults(report) == {BUG: "error"}


@pytest.mark.parametrize(
    ("fault", "id"),
    [
        (Fault.HANG, "driver-hang"),
        (Fault.CRASH, "driver-crash"),
        (Fault.NULL_WRITE, "driver-crash"),
    ],
)
def test_a_hang_or_crash_of_nvml_is_a_finding(check, fault, id):
    report = check(machine=MACHINE._replace(init=fault))
    assert faults(report) == {id: "warning" if fault is Fault.HANG else "error"}


@pytest.mark.parametrize(("mode", "returncode"), [("", 0), ("strict", 1)])
def test_the_preflight_speaks_once_and_loads_nothing(wine, venv, tmp_path, mode, returncode):
    (tmp_path / "train.py").write_text(
        "import multiprocessing, sys\n"
        "import compatcheck.preflight\n"
        "if __name__ == '__main__':\n"
        "    worker = multiprocessing.Process(target=print, args=['worker'])\n"
        "    worker.start(), worker.join()\n"
        "    print(sorted({'paddle', 'numpy', 'pynvml'} & set(sys.modules)))\n"
    )
    dependencies = lab.folder() / "wine/python/Lib/site-packages"
    done = wine(
        *("run", venv / "Scripts/python.exe", "train.py"),
        PYTHONPATH=f"{on_windows(REPOSITORY)};{on_windows(dependencies)}",
        COMPATCHECK=mode,
        COMPATCHECK_WORKLOAD="paddleyolo",
    )
    assert done.returncode == returncode
    if mode == "strict":
        assert (done.stdout, b"IncompatibleEnvironment" in done.stderr) == (b"", True)
    else:
        assert done.stdout.split() == [b"worker", b"[]"]
        assert done.stderr.count(BUG.encode()) == 1


def test_chinese_on_a_gbk_pipe(compatcheck):
    printed = compatcheck("--lang", "zh", LC_ALL="zh_CN.UTF-8").stdout.decode("gbk")
    assert "空张量" in printed
    assert "\\u" not in printed


def test_a_pipe_that_cannot_take_chinese_gets_english(compatcheck):
    printed = compatcheck("--lang", "zh").stdout.decode("cp1252")
    assert "empty tensor" in " ".join(printed.split())
    assert "\\u" not in printed


def test_the_printed_path_fix_runs_in_cmd_and_paddle_then_finds_cudnn(check, wine, venv, tmp_path):
    # Otherwise the one fix for both findings is a newer wheel, which brings its own cuDNN.
    report = check("--ignore", BUG, path=())
    assert faults(report) == {"cuda-library-missing": "error"}
    (fix,) = finding(report, "cuda-library-missing")["fix"]["commands"]
    assert fix.startswith('set "PATH=')
    python = on_windows(venv / "Scripts/python.exe")
    ask_paddle = f'"{python}" -B -c "import paddle; print(paddle.fluid.core.cudnn_version())"'
    (tmp_path / "fix.bat").write_text(f"@echo off\r\n{fix}\r\n{ask_paddle}\r\n")
    assert wine("run", "cmd", "/c", "fix.bat", path=()).stdout.split() == [b"7605"]

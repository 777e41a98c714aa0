"""NVIDIA's and PyTorch's real packages as the judge of what the matrix says about them."""

import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from compatcheck.facts.environment import Paddle
from compatcheck.matrix.gpu_entries import NvidiaPackage
from compatcheck.probes.host import Host
from compatcheck.probes.loader.libraries import find_libraries
from tests.binaries import interpreter_in
from tests.real import lab
from tests.support import MATRIX, run_python

pytestmark = pytest.mark.real

# As pip's conflict messages list them for paddlepaddle-gpu 3.2.0, in Paddle's issue 75926.
PADDLE_CU126 = {
    "nvidia-cublas-cu12": "12.6.4.1",
    "nvidia-cuda-cupti-cu12": "12.6.80",
    "nvidia-cuda-nvrtc-cu12": "12.6.77",
    "nvidia-cuda-runtime-cu12": "12.6.77",
    "nvidia-cudnn-cu12": "9.5.1.17",
    "nvidia-cufft-cu12": "11.3.0.4",
}


def brought_by(torch):
    """From metadata alone: torch and its packages are gigabytes."""
    command = ["uv", "pip", "compile", "-q", "-", "--no-annotate", "--no-header"]
    command += ["--python-version", "3.11", "--python-platform", "x86_64-manylinux_2_28"]
    found = subprocess.run(command, input=f"torch=={torch}", text=True, capture_output=True)
    assert found.returncode == 0, found.stderr
    return dict(line.split("==") for line in found.stdout.split())


@pytest.mark.parametrize(("cuda", "torch"), [("11", "2.0.1"), ("12", "2.7.1"), ("13", "2.11.0")])
def test_each_package_is_one_that_torch_takes_for_that_cuda(cuda, torch):
    brought = brought_by(torch)
    for package in MATRIX.entries("nvidia_package", NvidiaPackage):
        if cuda in package.names:
            requirement = Requirement(package.names[cuda])
            assert brought[requirement.name] in requirement.specifier


def test_torch_27_shares_the_pins_of_the_cuda_126_wheel():
    assert PADDLE_CU126.items() <= brought_by("2.7.1").items()


@pytest.mark.parametrize("old_one_first", [False, True])
def test_an_old_nvjitlink_on_the_path_against_the_real_loader(tmp_path, old_one_first):
    wheels = "--no-deps nvidia-cusparse-cu12==12.5.4.2 nvidia-nvjitlink-cu12==12.6.85"
    (site,) = lab.venv("cusparse-126", "3.11", wheels).glob("lib/*/site-packages")
    toolkit = lab.venv("nvjitlink-121", "3.11", "nvidia-nvjitlink-cu12==12.1.105")
    (old,) = toolkit.glob("lib/*/site-packages/nvidia/nvjitlink/lib")
    variables = {"LD_LIBRARY_PATH": str(old) if old_one_first else ""}
    paddle = Paddle(version="3.3.1", cuda="12.6", pip_cuda=True, path=str(site / "paddle"))

    host = Host("Linux", variables, tmp_path)
    libraries, _ = find_libraries(host, interpreter_in(tmp_path), paddle, MATRIX)
    load = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
    loaded = run_python("-c", load, libraries["cusparse"].path, **variables)

    missing = libraries["nvjitlink"].missing_symbols
    assert (Path(libraries["nvjitlink"].path).parent == old) == old_one_first
    assert bool(missing) == (loaded.returncode != 0) == old_one_first
    assert any(symbol in loaded.err for symbol in missing) == old_one_first


def test_the_catalogue_entry_of_a_release_on_pypi():
    script = Path(__file__).parents[2] / "scripts/catalogue_entry.py"
    options = ["--platform", "manylinux1_x86_64", "--python", "3.11"]
    command = [sys.executable, script, "paddlepaddle==3.3.0", *options]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert 'id = "3.3-linux-cpu"' in printed
    assert printed.endswith('# Changed since 3.2.2 (3.2-linux-cpu)\n#   glibc: "2.27" -> "2.28"\n')

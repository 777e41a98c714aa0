"""Our reading of real wheels' GPU code, against NVIDIA's cuobjdump."""

import re
import subprocess
from collections import Counter

import pytest

from compatcheck.facts.environment import Paddle
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.probes.paddle.native_core import read_gpu_archs
from tests.binaries import FOLDER, built, write
from tests.real import lab

pytestmark = pytest.mark.real


def cuobjdump(*arguments):
    venv = lab.venv("cuobjdump", "3.11", "nvidia-cuda-cuobjdump")
    program = next(venv.glob("lib/*/site-packages/nvidia/*/bin/cuobjdump"))
    # CUDA 13's stops with an error after the first container that has sm_35: a stray one, here.
    return subprocess.run([program, *arguments], capture_output=True, text=True).stdout


def package_in(venv):
    return next(venv.glob("lib/*/site-packages/paddle"))


@pytest.mark.parametrize(
    ("venv", "file", "expected"),
    [
        (lab.gpu_262, "libs/libphi.so", ("sm_61", "sm_70", "sm_75", "sm_80", "sm_86")),
        (lab.gpu_252_numpy2, "fluid/libpaddle.so", ("sm_70", "sm_75", "sm_80", "sm_86")),
    ],
)
def test_real_wheels(venv, file, expected):
    package = package_in(venv())
    counts = Counter(re.findall(r"\.(sm_\w+)\.cubin", cuobjdump("--list-elf", package / file)))
    common = {name for name, count in counts.items() if count > max(counts.values()) / 2}
    assert read_gpu_archs(Paddle(path=str(package))) == expected
    assert common == set(expected)
    assert min(counts[name] for name in common) > 20
    assert "sm_90" in counts  # so the union would promise an H100


def test_suffixes_and_ptx(tmp_path):
    write(tmp_path / "base/libpaddle.so", built("suffixes.elf"))
    dump = cuobjdump(FOLDER / "suffixes.elf")
    listed = re.findall(r"Fatbin (elf|ptx) code:\s+=+\s+arch = sm_(\w+)", dump)
    expected = {f"{'sm' if kind == 'elf' else 'compute'}_{name}" for kind, name in listed}
    assert set(read_gpu_archs(Paddle(path=str(tmp_path)))) == expected


def test_a_cpu_wheel_has_none():
    assert read_gpu_archs(Paddle(path=str(package_in(lab.cpu_331())))) is UNKNOWN

"""Python, the system, the CPU, the install itself and its packages."""

import pytest

from tests.support import LINUX, WINDOWS, changed, faults, finding, gpu, report_on

CPU_MACHINE = {
    "os": LINUX,
    "python": {"version": "3.11.7", "bits": 64, "links_zlib": True},
    "cpu": {"avx": True, "avx2": True},
    "paddle": {"distributions": {"paddlepaddle": "3.2.2"}, "version": "3.2.2", "device": "cpu"},
    "driver": None,
    "gpus": [],
}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"paddle": None}, {"paddle-missing": "error"}),
        ({"paddle": None, "python.bits": 32}, {"python-32-bit": "error"}),
        ({"paddle": None, "python.version": "3.19.0"}, {"python-unsupported": "error"}),
        ({"paddle": None, "os.glibc": None}, {"musl-libc": "error"}),
        ({"paddle": None, "os.machine": "riscv64"}, {"platform-unsupported": "error"}),
        ({"paddle.python": "3.9"}, {"python-unsupported": "error"}),
        ({"os.glibc": "2.17"}, {"glibc-too-old": "error"}),
        ({"cpu.avx2": False}, {"cpu-lacks-instructions": "error"}),
        ({"cpu.avx2": False, "paddle.version": "2.6.2"}, {}),
        ({"cpu": {"avx": False}, "paddle.core.needs_avx": False}, {}),
        ({"cpu": {"avx": False}, "os.machine": "aarch64"}, {}),
        ({"paddle.damaged_files": ["paddle/__init__.py"]}, {"paddle-damaged": "error"}),
        ({"paddle.edited_files": ["paddle/__init__.py"]}, {}),
        ({"paddle.distributions.paddlepaddle-gpu": "3.2.2"}, {"paddle-doubled": "warning"}),
        ({"packages.httpx": None}, {"dependency-missing": "error"}),
        ({"packages.httpx": None, "requirements.paddlepaddle": ["numpy"]}, {}),
        (
            {"packages.httpx": None, "requirements.paddlepaddle": ["httpx"]},
            {"dependency-missing": "error"},
        ),
        ({"packages.setuptools": None}, {"setuptools-missing": "error"}),
        ({"paddle.version": "9.0.0", "python.version": "3.19.0"}, {}),
    ],
)
def test_faults(changes, expected):
    assert faults(changed(CPU_MACHINE, changes)) == expected


def test_a_cpu_wheel_beside_a_gpu_is_a_note_until_the_gpu_is_wanted():
    machine = changed(CPU_MACHINE, {"driver": {"cuda": "12.6"}, "gpus": [gpu("8.6")]})
    assert finding(machine, "cpu-wheel").severity == "info"
    assert finding(machine, "cpu-wheel", device="gpu").fix.commands == (
        "python -m pip uninstall -y paddlepaddle",
        "python -m pip install paddlepaddle-gpu==3.2.2 "
        "-i https://www.paddlepaddle.org.cn/packages/stable/cu126/",
    )


def test_a_release_beyond_the_matrix_is_a_note():
    machine = changed(CPU_MACHINE, {"paddle.version": "9.0.0"})
    assert finding(machine, "release-newer-than-matrix").severity == "info"


def test_a_damaged_wheel_is_put_back_as_it_was():
    machine = changed(CPU_MACHINE, {"paddle.damaged_files": ["paddle/x.so"]})
    assert finding(machine, "paddle-damaged").fix.commands == (
        "python -m pip uninstall -y paddlepaddle",
        "python -m pip install paddlepaddle==3.2.2",
    )


def test_a_script_called_paddle_is_renamed():
    found = {"path": "C:\\paddle\\paddle.py", "kind": "other"}
    machine = changed(CPU_MACHINE, {"os": WINDOWS, "paddle_import": found})
    assert finding(machine, "paddle-shadowed").fix.commands == (
        'move "C:\\paddle\\paddle.py" "C:\\paddle\\my_paddle.py"',
    )


@pytest.mark.parametrize(
    ("requirement", "packages", "severity"),
    [
        ("numpy>=1.21", {"numpy": "1.19.5"}, "warning"),
        ("opt_einsum==3.3.0", {"opt-einsum": "3.4.0"}, "info"),
        ("nvidia-nccl-cu12==2.25.1", {"nvidia-nccl-cu12": "2.21.5"}, "info"),
        ("numpy>=1.21", {"numpy": "1.26.4"}, None),
        ("--index-url=x", {}, None),
    ],
)
def test_declared_requirements(requirement, packages, severity):
    machine = changed(
        CPU_MACHINE, {"requirements.paddlepaddle": [requirement], "packages": packages}
    )
    assert {one.id: one.severity for one in report_on(machine).findings}.get(
        "requirement-unmet"
    ) == severity


def test_with_no_facts_nothing_passes_in_silence():
    report = report_on({}, device="gpu")
    reasons = {one.id: one.reason for one in report.skipped}
    assert report.findings == ()
    assert reasons["driver-too-old"] == "not known: driver.cuda"
    assert {"paddle-missing", "gpu-arch-unsupported", "numpy2-wrong-results"} <= set(reasons)

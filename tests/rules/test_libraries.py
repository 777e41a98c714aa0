"""CUDA's and the system's libraries, and the commands that bring them within reach."""

import os
import subprocess
import sys

import pytest

from tests.support import WINDOWS, changed, faults, finding, gpu, gpu_machine, report_on

MISSING = "cuda-library-missing"
KEEP_PATH = '"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"'


def with_stray(path, wanted="libcudnn.so", **changes):
    return gpu_machine(
        libraries__cudnn=None, stray_libraries__cudnn={"path": path, "wanted": wanted}, **changes
    )


def test_a_numbered_copy_gets_its_link_and_its_folder():
    assert finding(with_stray("~/env/lib/libcudnn.so.8"), MISSING).fix.commands == (
        'ln -sf -- "$HOME"/env/lib/libcudnn.so.8 "$HOME"/env/lib/libcudnn.so',
        f'export LD_LIBRARY_PATH="$HOME"/env/lib{KEEP_PATH}',
    )


def test_on_windows_the_folder_goes_on_path():
    machine = with_stray("~\\my env\\bin\\cudnn64_8.dll", "cudnn64_8.dll", os=WINDOWS)
    assert finding(machine, MISSING).fix.commands == (
        'set "PATH=%USERPROFILE%\\my env\\bin;%PATH%"',
    )


@pytest.mark.parametrize("folder", ['a"&calc&"', "100%PATH%", "a\nb"])
def test_a_path_that_cmd_cannot_quote_gives_no_command(folder):
    machine = with_stray(f"C:\\{folder}\\cudnn64_8.dll", "cudnn64_8.dll", os=WINDOWS)
    assert finding(machine, MISSING).fix.commands == ()


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize("name", ["a b", "$(touch hit)", "`touch hit`", "it's; touch hit", "张三"])
def test_the_commands_run_in_sh_whatever_the_folder_is_called(tmp_path, name):
    library = tmp_path / name / "libcudnn.so.8"
    library.parent.mkdir()
    library.touch()
    commands = finding(with_stray(f"~/{name}/libcudnn.so.8"), MISSING).fix.commands
    script = "\n".join([*commands, 'printf %s "$LD_LIBRARY_PATH"'])
    variables = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    printed = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=variables)
    assert os.fsdecode(printed) == str(library.parent)
    assert library.with_name("libcudnn.so").samefile(library)
    assert not (tmp_path / "hit").exists()


def test_with_no_copy_on_the_machine_pip_supplies_one():
    commands = finding(gpu_machine(libraries__cudnn=None), MISSING).fix.commands
    assert commands[0] == "python -m pip install nvidia-cudnn-cu11==8.9.6.50"
    assert (
        commands[-1] == f"export LD_LIBRARY_PATH=/opt/env/site-packages/nvidia/cudnn/lib{KEEP_PATH}"
    )


def test_a_wheel_that_pins_its_libraries_gets_those_pins_back():
    machine = gpu_machine(
        paddle={"version": "3.2.2", "device": "gpu", "cuda": "12.6", "pip_cuda": True},
        requirements={"paddlepaddle-gpu": ["nvidia-cudnn-cu12==9.5.1.17"]},
        libraries={"cudnn": None},
    )
    assert finding(machine, MISSING).fix.commands == (
        "python -m pip install --force-reinstall --no-deps nvidia-cudnn-cu12==9.5.1.17",
    )


@pytest.mark.parametrize(
    ("found", "system", "severity"),
    [
        ("8.6.0", "Linux", None),
        ("8", "Linux", None),
        ("8.5.0", "Linux", "info"),
        ("8.2.1", "Linux", "warning"),
        ("7.6.5", "Linux", "error"),
        ("9.1.0", "Linux", "warning"),
        ("9.1.0", "Windows", "error"),
    ],
)
def test_cudnn_against_the_build(found, system, severity):
    findings = report_on(
        gpu_machine(libraries__cudnn={"version": found}, os={"system": system})
    ).findings
    assert {one.id: one.severity for one in findings}.get("cudnn-version") == severity


def test_a_suitable_cudnn_behind_an_old_one_is_put_first():
    hidden = {"path": "/opt/new/libcudnn.so", "version": "8.9.6"}
    machine = gpu_machine(libraries__cudnn={"version": "7.6.5", "shadows": [hidden]})
    assert finding(machine, "cudnn-version").fix.commands == (
        f"export LD_LIBRARY_PATH=/opt/new{KEEP_PATH}",
    )


@pytest.mark.parametrize(
    ("count", "selection", "severity"),
    [(1, None, None), (2, None, "warning"), (2, "1", None), (2, "0,1", "error")],
)
def test_nccl_matters_only_with_several_gpus(count, selection, severity):
    machine = gpu_machine(
        gpus=[gpu("8.6")] * count, libraries__nccl=None, variables__CUDA_VISIBLE_DEVICES=selection
    )
    assert faults(machine).get("nccl-missing") == severity


def test_tensorrt_matters_only_when_asked_for():
    machine = gpu_machine(libraries__tensorrt=None)
    assert faults(machine) == {}
    assert faults(changed(machine, {"variables.FLAGS_tensorrt_dir": "/x"})) == {
        "tensorrt-missing": "warning"
    }


def test_zlibwapi_is_needed_from_cudnn_8_3():
    machine = gpu_machine(os=WINDOWS, libraries={"cudnn": {"version": "8.6.0"}, "zlibwapi": None})
    assert faults(machine) == {"zlibwapi-missing": "error"}
    assert "zlibwapi-missing" not in faults(
        changed(machine, {"libraries.cudnn": {"version": "8.2.1"}})
    )


@pytest.mark.parametrize(
    ("core", "expected"),
    [
        ({"missing_libraries": ["libcudart.so.10.2"]}, "cuda-runtime-missing"),
        ({"missing_libraries": ["libssl.so.1.1", "libcrypto.so.1.1"]}, "system-library-missing"),
        ({"missing_libraries": ["libcuda.so.1"]}, "driver-missing"),
        ({"missing_versions": ["GLIBC_2.38", "GLIBCXX_3.4.32"]}, "glibc-too-old"),
        ({"missing_versions": ["GLIBCXX_3.4.32"]}, "libstdcxx-too-old"),
        ({"missing_symbols": ["_dl_sym"]}, "glibc-private-symbol"),
        ({"system": "Linux", "machine": "aarch64"}, "wrong-architecture"),
    ],
)
def test_a_core_that_cannot_load_is_an_error_even_for_the_cpu(core, expected):
    assert faults(gpu_machine(paddle__core=core), device="cpu") == {expected: "error"}


@pytest.mark.parametrize(
    ("name", "command"),
    [("Ubuntu 22.04", "apt-get install -y libgomp1"), ("Rocky Linux 9", "yum install -y libgomp")],
)
def test_a_system_library_comes_from_that_systems_packages(name, command):
    machine = gpu_machine(os__name=name, paddle__core={"missing_libraries": ["libgomp.so.1"]})
    assert finding(machine, "system-library-missing").fix.commands[-1].endswith(command)


def test_with_a_working_driver_its_library_is_only_out_of_reach():
    machine = gpu_machine(os__wsl=True, libraries__libcuda=None)
    assert faults(machine) == {"driver-library-unreachable": "error"}
    assert finding(machine, "driver-library-unreachable").fix.commands == (
        f"export LD_LIBRARY_PATH=/usr/lib/wsl/lib{KEEP_PATH}",
    )


def test_nccl_is_not_asked_for_while_the_driver_has_not_counted_its_gpus():
    machine = gpu_machine(libraries__nccl=None, driver={"failure": "hang"})
    del machine["gpus"]
    assert "nccl-missing" not in faults(machine)
    assert "nccl-missing" in faults({**machine, "driver": {"cuda": "12.6"}})

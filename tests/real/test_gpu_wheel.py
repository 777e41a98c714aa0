"""The command on the real Linux paddlepaddle-gpu 2.6.2, with real cuDNN and a stand-in driver."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests import standins
from tests.real import lab
from tests.standins import Card, Fault, Machine

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return standins.build(tmp_path_factory.mktemp("driver"))


@pytest.fixture(scope="module")
def cuda(tmp_path_factory):
    """pip's cuDNN and cuBLAS, also under the names without a number that Paddle opens."""
    folder = tmp_path_factory.mktemp("cuda")
    for library in lab.cuda_libraries().glob("nvidia/*/lib/*.so.*"):
        (folder / library.name).symlink_to(library)
        (folder / library.stem).symlink_to(library)
    return folder


@pytest.fixture
def check(driver, cuda, tmp_path):
    def check(machine: Machine, *arguments: str, libraries=(driver, cuda), **variables: str):
        path = {"LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries))}
        variables = {**machine.variables(driver), **path, **variables}
        return run_compatcheck(tmp_path, "--python", lab.gpu_262(), *arguments, **variables)

    return check


def run_compatcheck(folder: Path, *arguments: str | Path, **variables: str) -> dict:
    """The JSON report of the real command, whose exit code must agree with it."""
    command = [sys.executable, "-m", "compatcheck", "--format", "json", "--lang", "en"]
    inherited = {name: value for name, value in os.environ.items() if "CUDA" not in name}
    done = subprocess.run(
        [*command, *arguments],
        cwd=folder,
        env={**inherited, **variables},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    report = json.loads(done.stdout)
    assert done.returncode == (report["status"] == "error")
    assert "probe_errors" not in report["environment"]
    return report


def faults(report: dict) -> dict[str, str]:
    """The errors and warnings, by id."""
    return {one["id"]: one["severity"] for one in report["findings"] if one["severity"] != "info"}


def finding(report: dict, id: str) -> dict:
    (found,) = (one for one in report["findings"] if one["id"] == id)
    return found


def test_a_sound_machine_passes_and_its_facts_come_from_the_files(check):
    report = check(Machine())
    assert (report["status"], report["device"]) == ("ok", "gpu")
    environment = report["environment"]
    paddle, libraries = environment["paddle"], environment["libraries"]
    assert (paddle["version"], paddle["cuda"], paddle["cudnn"]) == ("2.6.2", "11.8", "8.6.0")
    assert paddle["gpu_archs"] == ["sm_61", "sm_70", "sm_75", "sm_80", "sm_86"]
    driver = environment["driver"]
    assert (driver["version"], driver["cuda"], driver["cuda_init"]) == ("535.104.05", "12.2", 0)
    assert [gpu["capability"] for gpu in environment["gpus"]] == ["8.6"]
    assert libraries["cudnn"]["version"] == "8.9.6"
    assert libraries["cublas"]["version"].startswith("11")
    assert standins.uuid_of(0) not in json.dumps(report)


@pytest.mark.parametrize("capability", ["6.1", "7.5", "8.6", "8.9"])
def test_gpus_that_the_wheel_has_code_for(check, capability):
    assert faults(check(Machine(gpus=[Card(capability=capability)]))) == {}


@pytest.mark.parametrize("capability", ["5.2", "6.0", "9.0", "12.0"])
def test_gpus_that_it_has_no_code_for(check, capability):
    report = check(Machine("575.51.03", "12.9", [Card(capability=capability)]))
    assert faults(report) == {"gpu-arch-unsupported": "error"}
    assert finding(report, "gpu-arch-unsupported")["area"] == "gpu-arch"


def test_a_driver_of_the_same_major_will_do(check):
    assert faults(check(Machine("470.82.01", "11.4"))) == {}


def test_a_driver_of_an_older_major_will_not(check):
    machine = Machine("440.33.01", "10.2", [Card("Tesla T4", "7.5")])
    assert faults(check(machine)) == {"driver-too-old": "error"}


@pytest.mark.parametrize(
    ("machine", "id"),
    [
        (Machine(init=Fault.DRIVER_NOT_LOADED), "driver-not-loaded"),
        (Machine(init=Fault.VERSION_MISMATCH), "driver-mismatch"),
        (Machine(init=Fault.NO_PERMISSION), "driver-no-permission"),
        (Machine(init=Fault.UNKNOWN), "driver-error"),
        (Machine(init=Fault.CRASH), "driver-crash"),
        (Machine(init=Fault.HANG), "driver-hang"),
        (Machine(gpus=[Card(memory_mib=Fault.CRASH)]), "driver-crash"),
        (Machine(gpus=[Card(handle=Fault.GPU_IS_LOST)]), "gpu-lost"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_driver_fault_is_one_finding_and_spares_the_rest(check, driver, machine, id):
    report = check(machine)
    # Silence at the start may be only a slow driver.
    assert faults(report) == {id: "warning" if id == "driver-hang" else "error"}
    assert finding(report, id)["fix"]["text"]
    assert report["environment"]["libraries"]["cudnn"]["version"] == "8.9.6"
    assert "sm_86" in report["environment"]["paddle"]["gpu_archs"]
    others = (one.info["environ"] or {} for one in psutil.process_iter(["environ"]))
    assert not any(str(driver) in one.get("LD_LIBRARY_PATH", "") for one in others)


def test_a_driver_fault_does_not_matter_on_the_cpu(check):
    assert faults(check(Machine(init=Fault.VERSION_MISMATCH), "--device", "cpu")) == {}


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="this machine has a driver")
@pytest.mark.parametrize(
    ("container", "id"), [(False, "driver-missing"), (True, "container-without-gpu")]
)
def test_no_driver_is_one_finding_though_cudnn_is_missing_too(check, tmp_path, container, id):
    environment = check(Machine(), libraries=())["environment"]
    assert (environment["driver"], environment["gpus"]) == (None, [])
    # No variable can put a card on the PCI bus, so that is added to the saved facts.
    environment["os"].update(container=container, nvidia_card=True)
    (tmp_path / "facts.json").write_text(json.dumps(environment))
    assert faults(run_compatcheck(tmp_path, "--from", "facts.json")) == {id: "error"}


def test_a_driver_that_lists_no_gpu(check):
    (id,) = faults(check(Machine(gpus=[])))
    assert id in ("gpu-missing", "container-without-gpu")


def test_one_lost_gpu_leaves_the_others_usable(check):
    machine = Machine(gpus=[Card(), Card(handle=Fault.GPU_IS_LOST)])
    assert faults(check(machine))["gpu-lost"] == "error"
    assert faults(check(machine, CUDA_VISIBLE_DEVICES="0")) == {"gpu-lost": "warning"}


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        ("1", {}),
        (standins.uuid_of(1)[:12], {}),
        ("0", {"gpu-arch-unsupported": "error"}),
        (standins.uuid_of(0), {"gpu-arch-unsupported": "error"}),
        ("", {"gpus-hidden": "error"}),
        ("-1", {"gpus-hidden": "error"}),
        ("1,7,0", {"gpus-hidden": "warning"}),
    ],
)
def test_only_the_visible_of_mixed_cards_count(check, visible, expected):
    machine = Machine(gpus=[Card("NVIDIA H100 PCIe", "9.0"), Card()])
    report = check(machine, CUDA_VISIBLE_DEVICES=visible, CUDA_DEVICE_ORDER="PCI_BUS_ID")
    assert faults(report) == expected


def test_unsupported_calls_raise_no_alarm(check):
    card = Card(name=b"\xf8\x95", memory_mib=Fault.NOT_SUPPORTED, uuid=Fault.NOT_SUPPORTED)
    report = check(Machine(gpus=[card]))
    assert (faults(report), report["environment"]["gpus"]) == ({}, [{"capability": "8.6"}])


def test_pips_cudnn_on_the_path_is_not_enough_for_it_has_only_a_numbered_name(check, driver):
    report = check(Machine(), libraries=(driver, *lab.cuda_libraries().glob("nvidia/*/lib")))
    assert faults(report) == {"cuda-library-missing": "error"}

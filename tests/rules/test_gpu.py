"""The driver, the GPUs and their architectures."""

import pytest

from compatcheck.rules.gpu.gpu_arch import runs_on
from tests.support import MATRIX, faults, finding, gpu, gpu_machine, report_on

ARCH = "gpu-arch-unsupported"


def test_a_sound_machine_has_no_fault():
    assert faults(gpu_machine()) == {}


@pytest.mark.parametrize(
    ("archs", "capability", "runs"),
    [
        (["sm_80"], (8, 9), True),
        (["sm_61"], (6, 0), False),
        (["sm_86"], (9, 0), False),
        (["sm_100"], (12, 0), False),
        (["sm_80"], (8, 7), False),
        (["compute_75"], (12, 0), True),
        (["compute_75"], (7, 0), False),
        (["sm_90a"], (9, 0), True),
        (["sm_100a"], (10, 3), False),
        (["compute_90a"], (10, 0), False),
        (["sm_100f"], (10, 3), True),
        (["compute_100f"], (12, 0), False),
        (["sm_121f"], (12, 0), False),
    ],
)
def test_nvidias_rules_for_code(archs, capability, runs):
    assert runs_on(archs, capability, MATRIX) is runs


@pytest.mark.parametrize(
    ("selection", "order", "severity"),
    [
        (None, None, "warning"),
        ("0", "PCI_BUS_ID", "error"),
        ("1", "PCI_BUS_ID", None),
        ("1,0", "PCI_BUS_ID", "error"),
        ("1,-1,0", "PCI_BUS_ID", None),
        ("0", None, "warning"),  # CUDA may put the faster card first
        ("GPU-aa", None, "error"),
        ("GPU-bb", None, None),
    ],
)
def test_mixed_cards_are_judged_by_which_are_visible(selection, order, severity):
    machine = gpu_machine(
        gpus=[gpu("5.2", uuid="GPU-aaaa"), gpu("8.6", uuid="GPU-bbbb")],
        variables={"CUDA_VISIBLE_DEVICES": selection, "CUDA_DEVICE_ORDER": order},
    )
    assert faults(machine).get(ARCH) == severity


@pytest.mark.parametrize("value", ["", "-1", "1", "0,0", '"0"', "all", "GPU-ffff"])
def test_a_selection_that_leaves_no_gpu_is_the_only_error(value):
    machine = gpu_machine(gpus=[gpu("5.2", uuid="GPU-aaaa")], variables__CUDA_VISIBLE_DEVICES=value)
    assert faults(machine) == {"gpus-hidden": "error"}
    assert finding(machine, "gpus-hidden").fix.commands == ("unset CUDA_VISIBLE_DEVICES",)
    assert faults(machine, device="cpu") == {}


def test_an_invalid_entry_after_a_valid_one_is_a_warning():
    assert faults(gpu_machine(variables__CUDA_VISIBLE_DEVICES="0,7")) == {"gpus-hidden": "warning"}


@pytest.mark.parametrize(
    ("wheel", "driver", "severity"),
    [
        ("11.8", {"cuda": "11.4"}, "info"),
        ("11.8", {"cuda": "10.2"}, "error"),
        ("11.8", {"version": "450.51.05"}, "error"),
        ("11.8", {"version": "450.80.02"}, "info"),
        ("12.0", {"version": "470.82.01"}, "error"),
        ("10.2", {"cuda": "10.1"}, "error"),
        ("10.2", {"cuda": "13.0"}, None),
    ],
)
def test_the_driver_against_the_wheels_cuda(wheel, driver, severity):
    findings = report_on(gpu_machine(paddle__cuda=wheel, driver=driver)).findings
    assert {one.id: one.severity for one in findings}.get("driver-too-old") == severity


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"driver": None}, "driver-missing"),
        ({"driver": None, "os__container": True}, "container-without-gpu"),
        ({"driver": None, "os__container": True, "os__nvidia_card": False}, "driver-missing"),
        ({"driver": {"error": "Driver/library version mismatch"}}, "driver-mismatch"),
        ({"driver": {"error": "Driver Not Loaded"}}, "driver-not-loaded"),
        ({"driver": {"error": "Insufficient Permissions"}}, "driver-no-permission"),
        ({"driver": {"error": "Unknown Error"}}, "driver-error"),
        ({"driver": {"failure": "stuck"}}, "driver-hang"),
        ({}, "gpu-missing"),
    ],
)
def test_one_cause_gives_one_finding(changes, expected):
    machine = gpu_machine(
        gpus=[], libraries={"cudnn": None, "cublas": None, "nccl": None}, **changes
    )
    assert faults(machine) == {expected: "error"}
    assert faults(machine, device="cpu") == {}


def test_a_lost_gpu_is_an_error_only_while_it_is_visible():
    machine = gpu_machine(gpus=[gpu("8.6"), {"error": "GPU is lost", "failure": "lost"}])
    assert faults(machine) == {"gpu-lost": "error"}
    machine["variables"]["CUDA_VISIBLE_DEVICES"] = "0"
    assert faults(machine) == {"gpu-lost": "warning"}

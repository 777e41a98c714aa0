"""Sparse reports: what follows for certain is an error, and what is only likely a warning."""

import pytest

from tests.support import faults, finding, report_on

ARCH = "gpu-arch-unsupported"


def test_a_suffix_gives_the_cuda_and_a_name_the_capability():
    machine = {
        "paddle": {"distributions": {"paddlepaddle-gpu": "2.1.0.post101"}},
        "gpus": [{"name": "RTX 3090"}],
    }
    found = finding(machine, ARCH)
    assert (found.severity, found.evidence["paddle.cuda"], found.evidence["gpus.capability"]) == (
        "error",
        "10.1",
        "8.6",
    )
    assert "paddle.cuda <- paddle.distributions" in found.evidence["inferred"]


def test_a_1x_suffix_ends_with_cudnns_major():
    machine = {
        "paddle": {"distributions": {"paddlepaddle-gpu": "1.8.5.post107"}},
        "driver": {"cuda": "9.2"},
    }
    assert finding(machine, "driver-too-old").evidence["paddle.cuda"] == "10.0"


@pytest.mark.parametrize(
    ("paddle", "capability", "severity"),
    [
        ({"version": "2.6.2"}, "12.0", "error"),  # no build of it has that code
        (
            {"distributions": {"paddlepaddle-gpu": "2.3.2"}},
            "8.6",
            "warning",
        ),  # the default lacks it
        ({"version": "2.3.2"}, "8.6", None),  # some builds have it
        ({"version": "2.5.1"}, "6.1", "warning"),  # nearly all lack it
        ({"version": "3.2.0"}, "9.0", None),  # a server's card, so one of the Linux builds
    ],
)
def test_a_release_gives_its_possible_builds(paddle, capability, severity):
    assert (
        faults({"paddle": paddle, "gpus": [{"capability": capability}]}, "gpu").get(ARCH)
        == severity
    )


def test_a_driver_number_gives_its_cuda():
    found = finding(
        {"paddle": {"cuda": "12.6"}, "driver": {"version": "470.57.02"}}, "driver-too-old"
    )
    assert (found.severity, found.evidence["driver.cuda"]) == ("error", "11.4")


def test_a_distributions_name_gives_its_glibc():
    found = finding(
        {"os": {"name": "CentOS 7.9"}, "paddle": {"version": "3.0.0", "device": "cpu"}},
        "glibc-too-old",
    )
    assert (found.severity, found.evidence["os.glibc"]) == ("error", "2.17")


def test_a_vague_version_warns_and_says_which_releases_are_hit():
    found = finding(
        {"paddle": {"version": "2.6"}, "packages": {"numpy": "2.0.2"}}, "numpy2-wrong-results"
    )
    assert found.severity == "warning"
    assert "<2.6.2" in found.message


@pytest.mark.parametrize(
    ("machine", "suites"),
    [
        ({"packages": {"paddledet": "2.6.0"}}, ("paddledetection",)),
        ({"packages": {"paddledet": "2.6.0"}, "suites": ["paddleyolo"]}, ("paddleyolo",)),
        (
            {"packages": {"paddledet": "2.6.0"}, "checkout": {"suite": "paddleyolo"}},
            ("paddleyolo",),
        ),
        ({"packages": {"paddleocr": None}}, ()),
    ],
)
def test_suites_are_recognised(machine, suites):
    assert report_on(machine).suites == suites


@pytest.mark.parametrize(("driver", "severity"), [("391.35", "warning"), ("440.64.00", None)])
def test_with_the_release_unknown_only_a_driver_too_old_for_any_is_a_fault(driver, severity):
    machine = {"paddle": {"device": "gpu"}, "driver": {"version": driver}}
    assert faults(machine).get("driver-predates-cuda") == severity

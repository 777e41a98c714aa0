"""One plan for a report: on generated machines, and on the cases that shaped it."""

import pytest

from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode
from compatcheck.fixes.planning import make_plan
from compatcheck.rules.engine import judge
from compatcheck.rules.steps import Install
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import situate
from tests.fixes import simulation
from tests.support import LINUX, MATRIX, WINDOWS, changed, finding, gpu, gpu_machine, report_on


def cpu_machine(release, python="3.10.12", **packages):
    return {
        "os": LINUX,
        "python": {"version": python, "links_zlib": True},
        "paddle": {"distributions": {"paddlepaddle": release}, "version": release, "device": "cpu"},
        "driver": None,
        "gpus": [],
        "packages": {"numpy": "1.26.4", "setuptools": "80.0.0", **packages},
    }


def planned(machine):
    situation = situate(decode(Environment, machine), Intent(), MATRIX)
    return make_plan(judge(situation).raised, situation).steps


@pytest.mark.parametrize("seed", range(20))
def test_no_plan_loops_or_raises_a_new_error(seed):
    assert simulation.flaws(*simulation.generated(seed))[0] == []


def test_the_simulation_notices_a_command_that_does_harm(monkeypatch):
    harmful = ('python -m pip install "numpy>=2" setuptools',)
    monkeypatch.setattr("compatcheck.fixes.planning.commands", lambda *steps, **how: harmful)
    found, _ = simulation.flaws(
        {**cpu_machine("2.6.1", "3.12.3", setuptools=None), "variables": {}}
    )
    assert found[0].startswith("a new error, numpy2-wrong-results")


H100 = {
    "os": WINDOWS,
    "python": {"version": "3.9.9"},
    "paddle": {
        "distributions": {"paddlepaddle-gpu": "2.6.2.post116"},
        "version": "2.6.2",
        "device": "gpu",
        "cuda": "11.6",
        "cudnn": "8.4.0",
    },
    "driver": {"cuda": "12.2"},
    "gpus": [gpu("9.0")],
    "libraries": {"cudnn": {"version": "8.4.0"}},
    "packages": {"numpy": "1.21.6", "protobuf": "3.20.3"},
}
RTX_3090 = gpu_machine(
    python__version="3.9.9",
    paddle={
        "distributions": {"paddlepaddle-gpu": "2.3.2.post101"},
        "version": "2.3.2",
        "device": "gpu",
        "cuda": "10.1",
        "path": "/env/paddle",
    },
    libraries={"cudnn": {"version": "7.6.5"}},
    packages={"numpy": "1.21.6", "protobuf": "3.20.0"},
)
OLD_SPEECH = changed(
    cpu_machine("2.6.2", "3.8.9", numpy="1.23.5", protobuf="3.20.0", paddlespeech="1.4.1"),
    {"os": {"system": "Darwin", "machine": "x86_64"}},
)


@pytest.mark.parametrize("machine", [H100, RTX_3090, OLD_SPEECH], ids=["H100", "3090", "speech"])
def test_machines_that_once_got_a_harmful_fix(machine):
    assert simulation.flaws({"variables": {}, "libraries": {}, **machine})[0] == []


def test_a_wheel_comes_with_the_cudnn_that_it_needs():
    commands = "\n".join(finding(RTX_3090, "gpu-arch-unsupported").fix.commands)
    assert "paddlepaddle-gpu==2." in commands
    assert "pip install nvidia-cudnn-cu1" in commands


def test_without_a_driver_the_working_cpu_wheel_stays():
    findings = report_on(cpu_machine("3.3.1"), device="gpu").findings
    assert "driver-missing" in " ".join(one.id + one.fix.text for one in findings)
    assert [line for one in findings for line in one.fix.commands if "paddlepaddle" in line] == []


def test_where_no_wheel_suits_the_suite_moves():
    steps = planned(cpu_machine("3.3.1", "3.13.1", numpy="2.3.0", paddlenlp="2.5.2"))
    assert any(pin.startswith("paddlenlp==") for step in steps for pin in step.requirements)


def test_a_pin_alone_needs_no_guard():
    assert planned(cpu_machine("2.6.1", numpy="2.2.6")) == [Install(("numpy<2",))]


def test_a_release_that_is_newer_than_the_matrix_is_installed_again_and_not_replaced():
    machine = changed(cpu_machine("9.1.0", "3.12.3"), {"paddle.damaged_files": ["a.py"]})
    assert finding(machine, "paddle-damaged").fix.commands == (
        "python -m pip uninstall -y paddlepaddle",
        "python -m pip install paddlepaddle==9.1.0",
    )


def test_paddle_in_a_nearby_environment_is_pointed_to_and_not_installed_again():
    machine = changed(
        cpu_machine("3.3.1"), {"paddle": None, "installer.paddle_elsewhere": "/p/.venv"}
    )
    fix = finding(machine, "paddle-missing").fix
    assert fix.commands == ()
    assert fix.text.startswith("Paddle is installed in another environment: /p/.venv.")

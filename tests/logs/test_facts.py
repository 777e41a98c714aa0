"""The facts that a log gives, and how they join a machine's."""

from __future__ import annotations

from typing import Any

import pytest

from compatcheck.facts.records import encode
from tests.logs import banner, explained, scanned

SUMMARY = """****************************************
Paddle version: 3.0.0rc1
Paddle With CUDA: True

OS: ubuntu 20.04
GCC version: (Ubuntu 9.4.0) 9.4.0
Libc version: glibc 2.31
Python version: 3.10.11

CUDA version: 12.0.140
Build cuda_12.0.r12.0/compiler.32267302_0
cuDNN version: 8.1.0
Nvidia driver version: 535.54.03
****************************************
"""
NVIDIA_SMI = """
| NVIDIA-SMI 510.47.03    Driver Version: 510.47.03    CUDA Version: 11.6     |
|===============================+======================+======================|
|   0  Tesla T4            Off  | 00000000:3D:00.0 Off |                    0 |
| N/A   33C    P2    51W /  70W |    567MiB / 15360MiB |      0%      Default |
+-------------------------------+----------------------+----------------------+
|   1  GeForce RTX 208... WDDM  | 00000000:41:00.0 Off |                  N/A |
| 23%   24C    P8    N/A /  N/A |     10MiB / 10989MiB |      0%      Default |
+-------------------------------+----------------------+----------------------+
|    0   N/A  N/A      1201      C   python                            565MiB |
"""


@pytest.mark.parametrize(
    ("log", "facts"),
    [
        (
            banner("8.6", "12.2", "11.8") + "device: 0, cuDNN Version: 8.9.",
            {
                "paddle": {"device": "gpu", "cuda": "11.8"},
                "driver": {"cuda": "12.2"},
                "gpus": [{"capability": "8.6"}],
                "libraries": {"cudnn": {"version": "8.9"}},
            },
        ),
        (
            "device: 0, CUDA Capability: 61, Driver API Version: 10.1, Runtime API Version: 9.0",
            {
                "paddle": {"device": "gpu", "cuda": "9.0"},
                "driver": {"cuda": "10.1"},
                "gpus": [{"capability": "6.1"}],
            },
        ),
        (
            "is not compatible with Paddle installation with arch: 70 75 , it is recommended",
            {"paddle": {"device": "gpu", "gpu_archs": ["sm_70", "sm_75"]}},
        ),
        (
            "package was compiled for 86 89 ,but your current GPU is 120 Solution:",
            {
                "paddle": {"device": "gpu", "gpu_archs": ["sm_86", "sm_89"]},
                "gpus": [{"capability": "12.0"}],
            },
        ),
        (
            r'File "C:\Python312\Lib\site-packages\paddle\batch.py", line 3',
            {"os": {"system": "Windows"}, "python": {"version": "3.12"}},
        ),
        (
            'File "/Users/a/env/lib/python3.9/site-packages/paddle/batch.py", line 3',
            {"os": {"system": "Darwin"}, "python": {"version": "3.9"}},
        ),
        (
            "/usr/lib/python3.10/dist-packages/x.cpython-310-aarch64-linux-gnu.so",
            {"os": {"system": "Linux", "machine": "aarch64"}, "python": {"version": "3.10"}},
        ),
        ("ppocr INFO: train with paddle 2.5.2 and device", {"paddle": {"version": "2.5.2"}}),
        (
            SUMMARY,
            {
                "os": {"system": "Linux", "name": "ubuntu 20.04", "glibc": "2.31"},
                "python": {"version": "3.10.11"},
                "paddle": {"version": "3.0.0rc1", "device": "gpu"},
                "driver": {"version": "535.54.03"},
                "libraries": {"toolkit": {"version": "12.0.140"}},
            },
        ),
        (
            NVIDIA_SMI,
            {
                "driver": {"version": "510.47.03", "cuda": "11.6"},
                "gpus": [{"name": "Tesla T4", "memory_mib": 15360}, {"memory_mib": 10989}],
            },
        ),
        ("Paddle version: N/A\nPaddle With CUDA: N/A\nPython version: None", {}),
        ("PaddlePaddle version 2.0.0 or higher is required", {}),
    ],
)
def test_facts(log: str, facts: dict[str, Any]) -> None:
    assert encode(scanned(log).environment) == facts


def merged(log: str, machine: dict[str, Any]) -> Any:
    return encode(explained(log, machine).environment)


def test_a_machine_keeps_what_it_knows_more_exactly() -> None:
    machine = {
        "python": {"version": "3.9.10", "bits": 64},
        "paddle": {"version": "2.6.2"},
        "libraries": {"cudnn": {"version": "8.9.7", "path": "/x"}},
    }
    log = "python3.9/site-packages/\ndevice: 0, cuDNN Version: 8.9.\n" + banner(
        "7.5", "12.0", "11.8"
    )
    assert merged(log, machine) == {
        **machine,
        "paddle": {"version": "2.6.2", "device": "gpu", "cuda": "11.8"},
        "driver": {"cuda": "12.0"},
        "gpus": [{"capability": "7.5"}],
    }


def test_the_facts_of_another_install_are_not_mixed_in() -> None:
    machine = {"paddle": {"version": "3.3.1", "cuda": "12.6"}, "libraries": {"cudnn": None}}
    facts = merged("train with paddle 2.5.2 and\ndevice: 0, cuDNN Version: 8.9.", machine)
    assert facts == {"paddle": {"version": "2.5.2"}, "libraries": {"cudnn": {"version": "8.9"}}}


@pytest.mark.parametrize(
    ("names", "capabilities"),
    [(["A", "A"], ["7.5", "7.5"]), (["A", "B"], [None, None])],
)
def test_the_banner_speaks_only_for_cards_of_one_model(
    names: list[str], capabilities: list[str | None]
) -> None:
    facts = merged(banner("7.5", "12.0", "11.8"), {"gpus": [{"name": name} for name in names]})
    assert [gpu.get("capability") for gpu in facts["gpus"]] == capabilities


def test_one_banner_does_not_make_a_chosen_gpu_look_absent() -> None:
    machine = {"variables": {"CUDA_VISIBLE_DEVICES": "5"}}
    assert explained(banner("7.5", "12.0", "11.8"), machine).cause == "unknown"

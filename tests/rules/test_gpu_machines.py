"""Machines modelled on public reports, on each of which 0.1.0 gave the wrong verdict or command."""

import json
from pathlib import Path

import pytest

from tests.support import changed

LINES = Path(__file__).with_name("gpu-machines.jsonl").read_text(encoding="utf-8").splitlines()
MACHINES = {one["name"]: one for one in map(json.loads, LINES)}
INDEX = "-i https://www.paddlepaddle.org.cn/packages/stable"
PIP = "python -m pip"
AGAIN = f"{PIP} install --force-reinstall --no-deps"
REFUSED = {"driver-library-refused": "error"}
ONEDNN = {"onednn-double-attribute": "error"}
FLAG = "PADDLE_PDX_ENABLE_MKLDNN_BYDEFAULT"


def without_compat(cuda):
    return [f"export LD_LIBRARY_PATH=/usr/local/cuda-{cuda}/targets/x86_64-linux/lib"]


# The warnings and errors, their commands, and words that they must say.
CHECKS = {
    "compat-older-than-driver": (REFUSED, without_compat("13.0"), "/cuda-13.0/compat does not"),
    "compat-older-in-same-branch": (REFUSED, without_compat("13.0"), "error 803"),
    "compat-newer-on-geforce": (REFUSED, without_compat("12.6"), "error 804"),
    "windows-cu130-installed": (
        {"windows-cuda-13-folder-unsearched": "error"},
        [
            f"{PIP} uninstall -y paddlepaddle-gpu",
            f"{PIP} install paddlepaddle-gpu==3.3.1 {INDEX}/cu129/",
        ],
        r"cu13\bin\x86_64 on PATH",
    ),
    "slow-nvml-called-hang": ({"driver-hang": "warning"}, [], "only slow"),
    "cu12-and-cu13-share-files": ({"nvidia-packages-overlap": "warning"}, [], "CPU build of torch"),
    "windows-torch-import-order": ({"torch-dll-clash": "warning"}, [], "in either order"),
    "missing-cudnn-names-runtime": (
        {"cuda-runtime-missing": "error"},
        [f"{AGAIN} nvidia-cudnn-cu12==9.5.1.17"],
        "libcudnn.so.9",
    ),
    "missing-nvrtc-cu130": (
        {"cuda-runtime-missing": "error"},
        [f'{AGAIN} "nvidia-cuda-nvrtc==13.*"'],
        "libnvrtc.so.13",
    ),
    "onednn-still-in-3.4.0": (ONEDNN, [f"export {FLAG}=False"], "ConvertPirAttribute2Runtime"),
    "mlu-plugin-counted-as-cpu": (
        {"plugin-version": "warning"},
        [f'{PIP} install "paddle-custom-mlu==3.0.*" {INDEX}/mlu/'],
        "Cambricon MLU plug-in paddle-custom-mlu 3.3.0 does not match Paddle 3.0.0",
    ),
    "metax-plugin-told-to-use-cuda": ({"device-not-in-build": "warning"}, [], "--device metax"),
    "old-toolkit-on-library-path": (
        {"nvjitlink-hidden": "warning"},
        ["unset LD_LIBRARY_PATH"],
        "/usr/local/cuda-12.1/lib64",
    ),
    "gpu-wheel-without-driver": (
        {"driver-missing": "error"},
        [f"{PIP} uninstall -y paddlepaddle-gpu", f"{PIP} install paddlepaddle==3.0.0"],
        "even for CPU work",
    ),
    "powershell-set": (ONEDNN, [f'set "{FLAG}=False"'], "oneDNN"),
    "store-python-path": ({"store-python-ignores-path": "warning"}, [], "os.add_dll_directory"),
    "shm-for-inference": ({}, [], ""),
}
JETSON_WHEEL = (
    "https://paddle-inference-lib.bj.bcebos.com/3.0.0/python/Jetson/jetpack5.1.2_gcc9.4/all/"
    "paddlepaddle_gpu-3.0.0-cp38-cp38-linux_aarch64.whl"
)
# The wheel's version, the commands, and words among the reasons.
RECOMMENDATIONS = {
    "windows-recommends-cu130": (
        "3.4.0",
        [f"{PIP} install paddlepaddle-gpu==3.4.0 {INDEX}/cu129/"],
        r"does not look in nvidia\cu13\bin\x86_64",
    ),
    "recommend-downgrades-3.4.0": ("3.4.0", [], "Keep"),
    "xpu-build-uninstalled": ("3.3.0", [], "Keep Paddle 3.3.0 for the Kunlunxin XPU"),
    "dcu-build-uninstalled": ("3.3.0", [], "Keep Paddle 3.3.0 for the Hygon DCU"),
    "npu-paddle-replaced": ("3.2.0", [], "Keep Paddle 3.2.0 for the Ascend NPU"),
    "iluvatar-paddle-moved": ("3.1.0", [], "Keep Paddle 3.1.0 for the Iluvatar GPU"),
    "jetson-jetpack5": (
        "3.0.0",
        [f"{PIP} install paddlepaddle-gpu==3.0.0 -f {JETSON_WHEEL}"],
        "JetPack 5.1.2",
    ),
    "rosetta-recommend": (None, [], "Install an arm64 Python"),
}


@pytest.fixture
def replay(command, saved):
    def run(name, *options, **changes):
        machine = MACHINES[name]
        path = saved(changed(machine["environment"], changes))
        return command(machine["verb"], "--from", path, *machine["args"], *options)

    return run


def test_every_machine_is_judged():
    assert sorted(MACHINES) == sorted([*CHECKS, *RECOMMENDATIONS])
    assert len(MACHINES) == 25


@pytest.mark.parametrize("name", CHECKS)
def test_check(replay, name):
    severities, commands, words = CHECKS[name]
    outcome = replay(name, "--format", "json")
    found = [one for one in outcome.json["findings"] if one["severity"] != "info"]
    assert {one["id"]: one["severity"] for one in found} == severities
    assert [line for one in found for line in one["fix"]["commands"]] == commands
    assert words in " ".join(f"{one['message']} {one['fix']['text']}" for one in found)
    assert outcome.code == ("error" in severities.values())


@pytest.mark.parametrize("name", RECOMMENDATIONS)
def test_recommend(replay, name):
    version, commands, words = RECOMMENDATIONS[name]
    outcome = replay(name, "--format", "json")
    assert (outcome.json["wheel"] or {}).get("version") == version
    assert [one for one in outcome.json["commands"] if "paddle" in one] == commands
    assert words in " ".join(outcome.json["reasons"])
    assert outcome.code == (version is None)


def test_powershell_gets_its_own_form(replay):
    assert f"$env:{FLAG} = " in replay("powershell-set", installer={"shell": "powershell"}).out


@pytest.mark.parametrize(
    "changes", [{"gpus": [{"capability": "8.9"}] * 2}, {"checkout": {"suite": "paddleocr"}}]
)
def test_shared_memory_matters_for_several_gpus_or_training(replay, changes):
    assert replay("shm-for-inference", "--format", "json", **changes).json["status"] == "warning"


@pytest.mark.parametrize("version", ["3.4.0", "3.5.0"])
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_newer_release_is_never_a_reason_to_go_back(command, saved, version, device):
    machine = dict(MACHINES["recommend-downgrades-3.4.0"]["environment"])
    name = "paddlepaddle-gpu" if device == "gpu" else "paddlepaddle"
    build = {"cuda": "12.9", "pip_cuda": True} if device == "gpu" else {}
    machine["paddle"] = {"distributions": {name: version}, "version": version, "device": device}
    machine["paddle"].update(build)
    outcome = command("recommend", "--from", saved(machine), "--device", device, "--format", "json")
    assert (outcome.json["wheel"]["version"], outcome.json["commands"]) == (version, [])

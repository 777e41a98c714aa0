"""Other accelerators and Jetson: what is said of them, and that no CUDA wheel is offered."""

import pytest

from compatcheck.base.errors import InputError
from compatcheck.situation.intent import intent_from
from tests.support import LINUX, MATRIX, WINDOWS, changed, faults, finding, gpu, report_on

INDEX = "-i https://www.paddlepaddle.org.cn/packages/stable"
INSTALL, UNINSTALL = "python -m pip install", "python -m pip uninstall -y"
BARE = {"os": LINUX, "python": {"version": "3.10.12"}, "driver": None, "gpus": [], "paddle": None}
PLUGINS = {
    "npu": "paddle-custom-npu",
    "mlu": "paddle-custom-mlu",
    "gcu": "paddle-custom-gcu",
    "metax": "paddle-metax-gpu",
    "iluvatar": "paddle-iluvatar-gpu",
}
NAMES = ["xpu", "dcu", *PLUGINS]


def wheel(name, version="3.2.0"):
    return {"version": version, "distributions": {name: version}}


def machine(name, plugin="3.2.0", state=None, **changes):
    facts = {**BARE, "paddle": wheel("paddlepaddle" if name in PLUGINS else f"paddlepaddle-{name}")}
    facts["packages"] = {PLUGINS[name]: plugin} if name in PLUGINS else {}
    facts["accelerators"] = {name: state} if state else {}
    return changed(facts, {key.replace("__", "."): one for key, one in changes.items()})


def skipped(facts):
    return {one.id: one.reason for one in report_on(facts).skipped}


@pytest.fixture
def recommend(command, saved):
    return lambda facts, *more: command("recommend", "--from", saved(facts), "--format=json", *more)


@pytest.mark.parametrize("name", NAMES)
def test_each_is_recognised_and_what_is_unknown_is_skipped(name):
    report = report_on(machine(name))
    assert (report.device, report.status) == (name, "ok")
    assert faults(machine(name), name) == faults(machine(name), "cpu") == {}
    assert finding(machine(name), "other-accelerator").severity == "info"
    unjudged = {"accelerator-unreachable", "accelerator-tool-fails", "accelerator-library-missing"}
    assert unjudged <= set(skipped(machine(name)))


@pytest.mark.parametrize("name", NAMES)
def test_the_device_gpu_is_not_ok_and_brings_no_cuda_wheel(name):
    severity = "warning" if name in ("dcu", "metax", "iluvatar") else "error"
    assert faults(machine(name), "gpu") == {"device-not-in-build": severity}
    fix = finding(machine(name), "device-not-in-build", "gpu").fix
    assert (fix.commands, f"--device {name}," in fix.text) == ((), True)


def test_a_plugin_that_the_matrix_lacks_is_still_no_cpu_install(recommend):
    facts = {**BARE, "paddle": wheel("paddlepaddle"), "packages": {"paddle-custom-sdaa": "3.0.0"}}
    assert faults(facts, "gpu") == {"device-not-in-build": "error", "plugin-version": "warning"}
    assert recommend(facts).json["commands"] == []


def test_a_plugin_beside_the_gpu_build_leaves_it_one():
    assert report_on(machine("mlu", paddle=wheel("paddlepaddle-gpu"))).device == "gpu"


def test_the_names_of_the_device():
    given = ["NPU", "ascend", "metax_gpu", "iluvatar_gpu", "rocm", "jetson", "auto"]
    found = [intent_from(one, None, (), MATRIX).device for one in given]
    assert found == ["npu", "npu", "metax", "iluvatar", "dcu", "gpu", None]
    with pytest.raises(InputError, match="metax"):
        intent_from("tpu", None, (), MATRIX)


def test_a_report_replays_with_its_device(command, saved):
    first = command("--from", saved(machine("npu")), "--device", "ascend", "--format", "json").json
    assert command("--from", saved(first), "--format", "json").json == first


NPU_32 = f'{INSTALL} "paddle-custom-npu==3.2.*" {INDEX}/npu/'
NPU_33 = f'{INSTALL} "paddle-custom-npu==3.3.*" {INDEX}/npu/'
BASE_32, BASE_33 = (f'{INSTALL} "paddlepaddle==3.{one}.*" {INDEX}/cpu/' for one in "23")
DCU = f"{INSTALL} paddlepaddle-dcu {INDEX}/dcu/"


@pytest.mark.parametrize(
    ("changes", "device", "commands"),
    [
        ({}, "npu", [BASE_33, NPU_33]),
        ({"packages": {"paddle-custom-npu": "3.2.0"}}, "npu", [BASE_32]),
        ({"paddle": wheel("paddlepaddle")}, "npu", [NPU_32]),
        ({"paddle": wheel("paddlepaddle", "2.6.2")}, "npu", [BASE_33, NPU_33]),
        (
            {"paddle": wheel("paddlepaddle-gpu")},
            "npu",
            [f"{UNINSTALL} paddlepaddle-gpu", BASE_33, NPU_33],
        ),
        ({}, "dcu", [DCU]),
        ({"paddle": wheel("paddlepaddle")}, "dcu", [f"{UNINSTALL} paddlepaddle", DCU]),
        ({}, "xpu", []),
        ({"os": WINDOWS}, "dcu", []),
    ],
)
def test_paddle_comes_from_the_vendors_index(recommend, changes, device, commands):
    facts = {**BARE, **changes}
    name = "device-not-in-build" if facts["paddle"] else "paddle-missing"
    assert faults(facts, device) == {name: "error"}
    assert list(finding(facts, name, device).fix.commands) == commands
    outcome = recommend(facts, "--device", device)
    assert (outcome.json["commands"], outcome.code) == (commands, 0 if commands else 1)
    assert "hardware_support" in outcome.json["reasons"][0]


def test_cards_alone_choose_the_device_only_where_nothing_else_does():
    facts = {**BARE, "accelerators": {"xpu": {"cards": 0}, "npu": {"cards": 8}}}
    assert list(finding(facts, "paddle-missing").fix.commands) == [BASE_33, NPU_33]
    assert report_on({**facts, "driver": {}, "gpus": [gpu("8.6")]}).device == "gpu"
    facts["paddle"] = wheel("paddlepaddle")
    assert (report_on(facts).device, faults(facts)) == ("cpu", {})
    assert "--device npu" in finding(facts, "other-accelerator").fix.text
    assert faults(facts, "gpu") == {"device-not-in-build": "error"}


@pytest.mark.parametrize("name", ["xpu", "npu"])
@pytest.mark.parametrize("device", [None, "cpu"])
def test_no_fault_is_cured_with_a_wheel_of_the_catalogue(name, device):
    facts = machine(name, paddle__damaged_files=["paddle/__init__.py"])
    fix = finding(facts, "paddle-damaged", device).fix
    assert (fix.commands, "from your source" in fix.text) == ((), True)


@pytest.mark.parametrize(
    ("paddle", "plugin", "commands"),
    [
        ("3.2.2", "3.2.0", None),
        ("3.2.0", "3.1.0", (NPU_32,)),
        ("3.4.0", "3.2.0", (BASE_32,)),
        ("3.2.0", "0.0.0", None),
        ("3.2.0", "3.0.0.dev20251223", None),
        ("3.3.0.dev20251219", "3.2.0", None),
    ],
)
def test_a_plugin_against_paddle(recommend, paddle, plugin, commands):
    facts = machine("npu", plugin, paddle=wheel("paddlepaddle", paddle))
    assert faults(facts) == ({"plugin-version": "warning"} if commands else {})
    assert ("plugin-version" in skipped(facts)) == ("dev" in paddle + plugin or plugin == "0.0.0")
    assert recommend(facts).json["commands"] == list(commands or ())


@pytest.mark.parametrize(
    ("name", "state", "severity", "words"),
    [
        ("npu", {"cards": 0}, "error", "no /dev/davinci[0-9]*"),
        (
            "npu",
            {"cards": 1, "missing_nodes": ["/dev/davinci_manager"]},
            "error",
            "no /dev/davinci_m",
        ),
        ("mlu", {"cards": 0}, "warning", "no /dev/cambricon"),
        ("mlu", {"cards": 1, "missing_nodes": ["/dev/cambricon_ctl"]}, "warning", "cambricon_ctl"),
        ("mlu", {"cards": 1, "closed_nodes": ["/dev/a"]}, "error", "may not open /dev/a,"),
    ],
)
def test_device_nodes(recommend, name, state, severity, words):
    facts = machine(name, state={**state, "tool_error": "fails too"})
    assert faults(facts) == {"accelerator-unreachable": severity}
    assert words in finding(facts, "accelerator-unreachable").message
    assert faults(facts, "cpu") == {}
    keep, left = recommend(facts).json["reasons"]
    assert (keep.startswith("Keep Paddle 3.2.0 for"), words in left) == (True, True)


@pytest.mark.parametrize(
    ("value", "hides"),
    [("", True), ("-1", True), ("2,0", True), (" 1,7", False), ("0", False), ("uuid", False)],
)
def test_visibility_variables(value, hides):
    variable = "ASCEND_RT_VISIBLE_DEVICES"
    facts = machine(
        "npu", state={"cards": 2}, variables={variable: value, "XPU_VISIBLE_DEVICES": ""}
    )
    assert faults(facts) == ({"accelerator-hidden": "warning"} if hides else {})
    if hides:
        assert finding(facts, "accelerator-hidden").fix.commands == (f"unset {variable}",)
    uncounted = machine("npu", variables={variable: value})
    assert ("accelerator-hidden" in skipped(uncounted)) == (value.strip()[:1].isdigit())


def test_a_plugin_without_its_library():
    facts = machine("npu", state={"plugin": None})
    assert (faults(facts), faults(facts, "cpu")) == ({"plugin-not-loaded": "error"}, {})
    assert finding(facts, "plugin-not-loaded").fix.text.startswith("Install the plug-in again")
    assert faults(machine("npu", state={"plugin": "/a.so"})) == {}


@pytest.mark.parametrize(
    ("more", "start", "installs"),
    [
        ({}, "Install the part of CANN", True),
        ({"scripts": ["/a.sh"]}, "Run CANN's set-up in the job's shell: source /a.sh. If", True),
        ({"library_folders": ["/lib"]}, "Put the line", False),
    ],
)
def test_advice_for_a_missing_library(more, start, installs):
    facts = machine("npu", state={"missing_libraries": ["libatb.so"], **more})
    fix = finding(facts, "accelerator-library-missing").fix
    assert fix.text.startswith(start)
    assert ("Install the part" in fix.text) == installs == (not fix.commands)


@pytest.mark.parametrize(
    ("name", "library", "expected"),
    [
        ("dcu", "libgalaxyhip.so.5", "accelerator-library-missing"),
        ("dcu", "libgomp.so.1", "system-library-missing"),
        ("npu", "libother.so", "system-library-missing"),
    ],
)
def test_what_the_core_links_is_one_finding(name, library, expected):
    facts = machine(name, paddle__core={"missing_libraries": [library]})
    assert faults(facts) == {expected: "error"}


@pytest.mark.parametrize(("runtime", "differs"), [("8.0.T13", False), ("8.5.1", True)])
def test_the_runtime_against_the_plugins(runtime, differs):
    facts = machine("npu", state={"built_with": "8.0.RC1", "runtime": runtime})
    assert faults(facts) == ({"accelerator-runtime-version": "warning"} if differs else {})
    reason = skipped(machine("npu", state={"runtime": runtime}))["accelerator-runtime-version"]
    assert reason == "not known: accelerators.npu.built_with"


def jetson(l4t, python="3.8.10", **changes):
    os = {"system": "Linux", "machine": "aarch64", "glibc": "2.31", "jetson": True, "l4t": l4t}
    return {**BARE, "os": os, "python": {"version": python}, **changes}


JETPACK_5_WHEEL = {**wheel("paddlepaddle-gpu", "3.0.0"), "cuda": "11.4", "gpu_archs": ["sm_87"]}


@pytest.mark.parametrize("driver", [None, {"error": "Not Supported"}, {"cuda": "11.4"}])
def test_a_working_jetson_needs_no_nvml(recommend, driver):
    """With the wheel of Paddle's issue 72578."""
    facts = jetson("35.4.1", paddle=JETPACK_5_WHEEL, driver=driver)
    assert faults(facts) == {}
    assert (
        recommend(facts).json["commands"] == recommend(facts, "--device=cpu").json["commands"] == []
    )


def test_a_wheel_for_another_jetpack():
    """Paddle's issue 64971."""
    facts = jetson("36.3.0", paddle=JETPACK_5_WHEEL)
    assert (faults(facts), faults(facts, "cpu")) == ({"jetpack-differs": "warning"}, {})
    assert finding(facts, "jetpack-differs").fix.text.startswith("Build Paddle from source")
    assert faults({**facts, "libraries": {"toolkit": {"version": "11.8"}}}) == {}
    assert skipped(jetson(None, paddle=JETPACK_5_WHEEL))["jetpack-differs"] == "not known: os.l4t"
    unstated = jetson("36.3.0", paddle=wheel("paddlepaddle-gpu"))
    assert skipped(unstated)["jetpack-differs"] == "not known: paddle.cuda"


@pytest.mark.parametrize(
    ("l4t", "python", "paddle", "commands"),
    [
        ("35.4.1", "3.8.10", None, 1),
        ("35.4.1", "3.8.10", wheel("paddlepaddle", "3.0.0"), 2),
        ("35.4.1", "3.10.12", None, 0),
        ("36.4.3", "3.8.10", None, 0),
        ("99.0", "3.8.10", None, 0),
    ],
)
def test_a_jetson_is_offered_only_its_own_wheel(l4t, python, paddle, commands):
    facts = jetson(l4t, python, paddle=paddle)
    device = paddle and "gpu"
    assert faults(facts, device) == {"platform-unsupported": "error"}
    fix = finding(facts, "platform-unsupported", device).fix
    assert len(fix.commands) == commands
    assert all("jetpack5.1.2" in line for line in fix.commands[-1:])
    assert "from source" in fix.text
    assert ("JetPack 5.1.2 and Python 3.8" in fix.text) == (l4t == "35.4.1")


def test_a_jetson_may_choose_the_cpu():
    fix = finding(jetson("36.4.3", "3.10.12"), "paddle-missing", "cpu").fix
    assert "install paddlepaddle==" in fix.commands[-1]


def test_a_tool_that_fails_is_a_warning_that_quotes_it():
    found = finding(machine("gcu", state={"tool_error": "efsmi: no"}), "accelerator-tool-fails")
    assert (found.severity, "(efsmi: no)" in found.message) == ("warning", True)
    assert faults(machine("gcu", state={"tool_error": None})) == {}


def test_another_folder_for_plugins_is_unset():
    facts = machine("npu", state={"plugin": None}, variables={"CUSTOM_DEVICE_ROOT": "/else"})
    found = finding(facts, "plugin-not-loaded")
    assert (found.severity, found.fix.commands) == ("error", ("unset CUSTOM_DEVICE_ROOT",))


def test_a_nightly_is_known_by_its_distribution_and_a_build_has_no_plugin():
    facts = machine("npu", "3.1.0", paddle__distributions={"paddlepaddle": "3.2.0.dev20250901"})
    assert "plugin-version" in skipped(facts)
    assert "plugin-version" not in skipped(machine("xpu"))

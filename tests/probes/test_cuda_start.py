"""Slow, hung and refusing drivers, through the real nvidia-ml-py over the stand-ins."""

import json
import os
import signal
import sys

import pytest

from compatcheck.facts.gpus import Driver, Gpu, Library
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.probes.host import Host
from compatcheck.probes.nvidia.nvml import BRIEF_WAIT, Nvidia, read_nvidia
from tests import standins
from tests.installs import add_dependencies, add_paddle
from tests.standins import Card, Fault, Machine
from tests.support import run_command, run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's loader")

EIGHT = [Card("NVIDIA A100-SXM4-80GB", "8.0")] * 8
PATIENCE = 1.2


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    try:
        return standins.build(tmp_path_factory.mktemp("standins"))
    except standins.Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture
def read(libraries, tmp_path):
    def run(machine, variables=(), **limits):
        variables = {**machine.variables(libraries), **dict(variables)}
        return read_nvidia(Host("Linux", variables, tmp_path, tmp_path), **limits)

    return run


@pytest.fixture
def job(libraries, tmp_path):
    """The variables of a machine with a GPU build whose libraries are not the subject."""
    add_paddle(tmp_path / "site", cuda="12.2", name="paddlepaddle-gpu")
    add_dependencies(tmp_path / "site")
    ignored = "cuda-library-missing,nccl-missing,shared-memory-small"

    def variables(machine, **more):
        settings = {"PYTHONPATH": str(tmp_path / "site"), "COMPATCHECK_IGNORE": ignored}
        return {**machine.variables(libraries), **settings, **more}

    return variables


def check(variables):
    ignore = variables.pop("COMPATCHECK_IGNORE")
    finished = run_command("--format", "json", "--ignore", ignore, **variables)
    report = json.loads(finished.out)
    found = {one["id"]: one for one in report["findings"] if one["area"] == "driver"}
    return finished.returncode, found, report["environment"]


def test_cuda_is_asked_and_its_library_is_named(read, libraries):
    library = Library(path=str(libraries / "libcuda.so.1"))
    assert read(Machine()).driver == Driver("535.104.05", "12.2", cuda_init=0, cuda_library=library)
    assert read(Machine(cuda_init=802)).driver.cuda_init == 802


def test_gpus_that_wake_slowly_are_waited_for_while_they_answer(read):
    driver, gpus = read(Machine(gpus=EIGHT, wake_seconds=0.2), patience=PATIENCE)
    assert (driver.failure, driver.cuda_init) == (UNKNOWN, 0)
    assert [gpu.capability for gpu in gpus] == ["8.0"] * 8


def test_a_brief_wait_keeps_what_came(read):
    driver, gpus = read(Machine(gpus=EIGHT, wake_seconds=0.25), wait=1)
    assert (driver.failure, driver.error) == ("slow", "not finished in 1 s")
    assert (len(gpus), gpus[0].capability, gpus[-1]) == (8, "8.0", Gpu())


@pytest.mark.parametrize(
    ("machine", "limits", "failure"),
    [
        (Machine(init=Fault.HANG), {"wait": 0.3}, "hang"),
        (Machine(gpus=[Card(), Card(handle=Fault.HANG)]), {"patience": PATIENCE}, "hang"),
        (Machine(cuda_init=Fault.HANG), {"wait": 1}, UNKNOWN),
        (Machine(cuda_init=Fault.CRASH), {}, "crash"),
    ],
)
def test_a_call_that_does_not_return(read, machine, limits, failure):
    driver = read(machine, **limits).driver
    assert (driver.failure, driver.cuda_init) == (failure, UNKNOWN)


def test_a_crash_is_told_even_if_the_exit_status_is_lost(read):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        driver = read(Machine(init=Fault.CRASH)).driver
    finally:
        signal.signal(signal.SIGCHLD, before)
    assert (driver.failure, driver.error) == ("crash", "ended during a call")


def test_without_nvml_a_jetson_is_described_by_cuda(read, tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/nv_tegra_release").touch()
    orin = Machine(cuda="11.4", gpus=[Card("Orin", "8.7")], init=Fault.LIBRARY_NOT_FOUND)
    driver, gpus = read(orin._replace(cuda_init=0))
    assert (driver.version, driver.cuda, gpus) == (UNKNOWN, "11.4", (Gpu("Orin", "8.7"),))
    assert read(orin._replace(cuda_init=0), {"CUDA_VISIBLE_DEVICES": "0"}).gpus is UNKNOWN


def test_a_libcuda_alone_is_no_driver(read):
    assert read(Machine(init=Fault.LIBRARY_NOT_FOUND)) == Nvidia(None, ())


def test_an_old_compat_folder_is_an_error_that_names_it(job, libraries, tmp_path):
    compat = standins.build_compat(tmp_path / "cuda-12.0/compat", "525.60.13", cuda_init=803)
    code, found, _ = check(job(Machine(), LD_LIBRARY_PATH=f"{compat}/:{libraries}"))
    refused = found["driver-library-refused"]
    assert (code, list(found), refused["severity"]) == (1, ["driver-library-refused"], "error")
    assert "libcuda 525.60.13 in " in refused["message"]
    assert "/cuda-12.0/compat does not match" in refused["message"]

    (cure,) = refused["fix"]["commands"]
    cured = os.popen(f'{cure}; printf %s "$LD_LIBRARY_PATH"').read()
    assert check(job(Machine(), LD_LIBRARY_PATH=cured))[:2] == (0, {})


@pytest.mark.real
def test_eight_gpus_that_take_12_seconds_to_wake_pass(job):
    code, found, environment = check(job(Machine(gpus=EIGHT, wake_seconds=1.5)))
    assert (code, found) == (0, {})
    assert [gpu["capability"] for gpu in environment["gpus"]] == ["8.0"] * 8


@pytest.mark.real
@pytest.mark.parametrize(
    ("machine", "severity"),
    [(Machine(init=Fault.HANG), "warning"), (Machine(gpus=[Card(name=Fault.HANG)]), "error")],
)
def test_a_hung_driver_is_still_reported(job, machine, severity):
    found = check(job(machine))[1]
    assert {name: one["severity"] for name, one in found.items()} == {"driver-hang": severity}


@pytest.mark.real
@pytest.mark.parametrize(
    ("machine", "said"),
    [(Machine(gpus=EIGHT, wake_seconds=1.5), ""), (Machine(start_seconds=8), "driver-hang")],
)
def test_a_strict_preflight_neither_waits_for_a_slow_driver_nor_ends_the_job(
    job, tmp_path, machine, said
):
    saved = tmp_path / "report.json"
    variables = job(machine, COMPATCHECK="strict", COMPATCHECK_OUTPUT=str(saved))
    finished = run_python("-c", "import compatcheck.preflight; print('job')", **variables)
    assert (finished.returncode, finished.out) == (0, "job\n")
    assert said in finished.err
    assert "driver-slow" not in finished.err
    assert json.loads(saved.read_text())["environment"]["driver"]["error"].endswith(
        f"in {BRIEF_WAIT:g} s"
    )

"""The NVIDIA driver and its GPUs, as NVML reports them to a child process."""

from __future__ import annotations

import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from compatcheck.facts.gpus import Driver, Gpu
from compatcheck.facts.knowledge import UNKNOWN, Fact
from compatcheck.probes.children import nvml as nvml_child
from compatcheck.probes.host import DEADLINE_SECONDS, Finished, Host, describe_exit

# The toolkit's stubs/libnvidia-ml.so prints this and then claims that the driver is not loaded.
_STUB_WARNING = "You should always run with libnvidia-ml.so that is installed with your"
_SYSTEM_FOLDERS = (
    "lib",
    "lib64",
    "usr/lib",
    "usr/lib64",
    "usr/lib/x86_64-linux-gnu",
    "usr/lib/aarch64-linux-gnu",
    "usr/lib/wsl/lib",
)


class Nvidia(NamedTuple):
    driver: Fact[Driver]
    gpus: Fact[tuple[Gpu, ...]]


NO_DRIVER = Nvidia(None, ())


def read_nvidia(host: Host, deadline: float = DEADLINE_SECONDS) -> Nvidia:
    """All GPUs, in NVML's order. A fault of the driver is a fact; one of ours is a RuntimeError."""
    if host.system == "Darwin":
        return NO_DRIVER
    if not _may_have_nvml(host):
        return _without_nvml(host)

    # -I -S: neither the working folder nor site-packages is on its path, and it starts sooner.
    script = [sys.executable, "-I", "-S", "-B", nvml_child.__file__]
    child = host.run([*script, _pynvml_folder(), str(deadline + 2)], deadline=deadline)
    told = _facts_by_subject(child.stdout)
    nvml = told["nvml"]
    if "started" not in nvml or "Traceback (most recent call last)" in child.stderr:
        last_words = child.stderr.strip().rpartition("\n")[2]
        raise RuntimeError(f"NVML could not be asked: {last_words or 'Python did not start'}")
    if "missing" in nvml or _STUB_WARNING in " ".join(child.stdout.split()):
        return _without_nvml(host)

    driver = Driver(**told["driver"])
    if "finished" not in nvml:
        driver = _cut_short(driver, child, deadline)
    if "count" not in nvml:
        return Nvidia(driver, UNKNOWN)
    return Nvidia(driver, tuple(Gpu(**told[f"gpu:{index}"]) for index in range(nvml["count"])))


def _facts_by_subject(output: str) -> dict[str, dict[str, Any]]:
    told: dict[str, dict[str, Any]] = defaultdict(dict)
    for line in output.splitlines():
        if line.startswith(nvml_child.MARK):
            subject, facts = json.loads(line[len(nvml_child.MARK) :])
            told[subject].update(facts)
    return told


def _cut_short(driver: Driver, child: Finished, deadline: float) -> Driver:
    if child.returncode is None:
        return driver._replace(failure="hang", error=f"no answer in {deadline:g} s")
    return driver._replace(failure="crash", error=describe_exit(child.returncode))


def _pynvml_folder() -> str:
    """Where nvidia-ml-py is installed. Its metadata tells it from a pynvml.py of the user's."""
    for folder in map(Path, sys.path):
        if os.path.isfile(folder / "pynvml.py") and any(folder.glob("nvidia_ml_py*-info")):
            return str(folder.absolute())
    raise RuntimeError("NVML could not be asked: nvidia-ml-py is not installed")


def _may_have_nvml(host: Host) -> bool:
    """False only where a child would be started in vain."""
    if host.system == "Windows":
        programs = Path(host.variables.get("PROGRAMFILES", "C:/Program Files"))
        folders = (_system32(host), programs / "NVIDIA Corporation/NVSMI")
        return any(os.path.exists(folder / "nvml.dll") for folder in folders)
    # With a driver in the kernel, leave the search to the loader, which knows more places.
    return _has_kernel_driver(host) or _may_load(host, "libnvidia-ml.so.1")


def _without_nvml(host: Host) -> Nvidia:
    """CUDA can work without NVML: on a Jetson, or in a container that was given only `compute`."""
    if host.system == "Windows":
        cuda_may_work = os.path.exists(_system32(host) / "nvcuda.dll")
    else:
        cuda_may_work = _is_jetson(host) or (
            _has_kernel_driver(host) and _may_load(host, "libcuda.so.1")
        )
    return Nvidia(UNKNOWN, UNKNOWN) if cuda_may_work else NO_DRIVER


def _system32(host: Host) -> Path:
    return Path(host.variables.get("WINDIR", "C:/Windows"), "System32")


def _has_kernel_driver(host: Host) -> bool:
    return any(os.path.exists(host.root / node) for node in ("dev/nvidiactl", "dev/dxg"))


def _is_jetson(host: Host) -> bool:
    marks = ("etc/nv_tegra_release", "dev/nvhost-gpu")
    return any(os.path.exists(host.root / mark) for mark in marks)


def _may_load(host: Host, library: str) -> bool:
    """Whether a library lies anywhere that the loader of a Linux looks."""
    cache = host.read("/etc/ld.so.cache")
    if not cache or library in cache:  # a system without the cache has ways of its own
        return True
    folders = [
        *(host.folder / entry for entry in host.variables.get("LD_LIBRARY_PATH", "").split(":")),
        *(host.root / folder for folder in _SYSTEM_FOLDERS),
        Path(sys.base_prefix, "lib"),  # the RPATH of conda's Python
    ]
    return any(os.path.exists(folder / library) for folder in folders)

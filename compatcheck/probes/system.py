"""The operating system, its resources, the variables that matter, and the compilers."""

from __future__ import annotations

import os
import platform
import re
import sys
from typing import Collection

from compatcheck.facts.environment import Disk, Memory, System
from compatcheck.facts.identity import Identity
from compatcheck.facts.knowledge import UNKNOWN, Fact
from compatcheck.probes.host import Host, Interpreter

_MIB = 1 << 20
_NVIDIA_VENDOR = "0x10de"
_DISPLAY_CLASS = "0x03"
# The allow-list: these, Paddle's FLAGS_*, and those that the matrix names.
_ALWAYS = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "FLAGS_tensorrt_dir")
_IF_SET = re.compile(
    r"CUDA_(HOME|PATH)|LD_(LIBRARY_PATH|PRELOAD)|NVIDIA_(VISIBLE_DEVICES|DRIVER_CAPABILITIES)"
    r"|PYTHONPATH|NCCL_(ALGO|PROTO|(IB|P2P|SHM)_DISABLE)|FLAGS_(?!.*(?i:token|secret|passw|key)).+"
)


def read_system(host: Host, interpreter: Interpreter) -> System:
    system = System(host.system, interpreter.machine, ascii_home=read_identity(host).home.isascii())
    if sys.platform == "win32":
        build = sys.getwindowsversion()
        release = (
            11 if build.build >= 22000 else build.major if build.major >= 10 else platform.release()
        )
        return system._replace(name=f"Windows {release} (build {build.build})", container=False)
    if host.system == "Darwin":
        return system._replace(name=f"macOS {platform.mac_ver()[0]}", container=False)
    name = re.search(r"^PRETTY_NAME=[\"']?([^\"'\n]+)", host.read("/etc/os-release"), re.MULTILINE)
    wsl = "microsoft" in host.read("/proc/sys/kernel/osrelease").lower()
    jetson = (host.root / "etc/nv_tegra_release").exists()
    return system._replace(
        name=name.group(1) if name else UNKNOWN,
        glibc=interpreter.glibc,
        wsl=wsl,
        container=_in_container(host),
        jetson=jetson,
        nvidia_card=UNKNOWN if wsl or jetson else _has_nvidia_card(host),
    )


def _in_container(host: Host) -> bool:
    marks = (".dockerenv", "run/.containerenv", ".singularity.d")
    return (
        any(os.path.exists(host.root / mark) for mark in marks)
        or any(name in host.variables for name in ("container", "KUBERNETES_SERVICE_HOST"))
        or re.search("docker|kubepods|containerd|lxc", host.read("/proc/1/cgroup")) is not None
    )


def _has_nvidia_card(host: Host) -> Fact[bool]:
    devices = "sys/bus/pci/devices"
    try:
        addresses = os.listdir(host.root / devices)
    except OSError:
        return UNKNOWN
    return any(
        host.read(f"{devices}/{address}/vendor").startswith(_NVIDIA_VENDOR)
        and host.read(f"{devices}/{address}/class").startswith(_DISPLAY_CLASS)
        for address in addresses
    )


def read_resources(host: Host) -> tuple[Memory, Disk]:
    import psutil

    memory = psutil.virtual_memory()
    # psutil sees the host's memory, of which a container may use only its share.
    limits = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
    total = min(
        [memory.total, *(int(one) for one in map(host.read, limits) if one.strip().isdigit())]
    )
    shm = host.root / "dev/shm"
    shm_mib = (
        psutil.disk_usage(str(shm)).total // _MIB if host.system == "Linux" and shm.is_dir() else 0
    )
    return (
        # A tmpfs with no limit has size 0.
        Memory(total // _MIB, min(memory.available, total) // _MIB, shm_mib or UNKNOWN),
        Disk(psutil.disk_usage(str(host.folder)).free // _MIB),
    )


def read_variables(host: Host, named: Collection[str]) -> dict[str, str | None]:
    windows = host.system == "Windows"  # where Python shows every name in capitals
    found: dict[str, str | None] = {
        name: host.variables.get(name.upper() if windows else name) for name in (*_ALWAYS, *named)
    }
    for name, value in host.variables.items():
        if _IF_SET.fullmatch(name):
            flag = windows and name.startswith("FLAGS_")
            found["FLAGS_" + name[len("FLAGS_") :].lower() if flag else name] = value
    return dict(sorted(found.items()))


def read_identity(host: Host) -> Identity:
    home = host.variables.get("USERPROFILE" if host.system == "Windows" else "HOME")
    home = home or os.path.expanduser("~")
    names = (host.variables.get(name) for name in ("USER", "LOGNAME", "USERNAME"))
    node = (
        host.variables.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    )
    return Identity(home, next(filter(None, names), os.path.basename(home)), node)


def read_compilers(host: Host) -> dict[str, str | None]:
    """Paddle's installation form asks for these."""
    found: dict[str, str | None] = {}
    for name in ("gcc", "clang", "cmake"):
        try:
            version = re.search(
                r"(?<= )\d+\.\d+(\.\d+)?\b(?![^(\n]*\))", host.run([name, "--version"]).stdout
            )
        except OSError:
            version = None
        found[name] = version.group() if version else None
    return found

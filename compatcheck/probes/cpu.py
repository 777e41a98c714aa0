"""The processor that the checked interpreter sees, which under emulation is not the host's."""

from __future__ import annotations

import json
import os
import re
import signal
import sys
from importlib.util import find_spec
from typing import Callable

from compatcheck.facts.environment import Cpu
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.probes import forks
from compatcheck.probes.children import cpuid
from compatcheck.probes.host import DEADLINE_SECONDS, Host, Interpreter


def start_reading_cpu(host: Host, interpreter: Interpreter) -> Callable[[], Cpu]:
    """Returns the function that waits for the answer. Call this before starting any thread."""
    if interpreter.machine not in ("x86_64", "x86"):
        return lambda: Cpu(_listed_model(host) or UNKNOWN)
    spec = find_spec("cpuinfo")
    folder = os.path.dirname(spec.origin or "") if spec else ""
    # A fork stays inside a user-mode emulator, where a new program would run on the host.
    if interpreter.executable == sys.executable and forks.can_fork():
        answer = forks.start(lambda: _read_in_fork(folder))
        return lambda: _cpu(host, answer())
    argv = [interpreter.executable, "-B", cpuid.__file__, folder]
    return lambda: _cpu(host, host.run(argv).stdout)


def _read_in_fork(folder: str) -> str:
    if sys.platform == "linux":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(DEADLINE_SECONDS))
    return cpuid.read(folder)


def _cpu(host: Host, printed: str) -> Cpu:
    last = printed.strip().rpartition("\n")[2]
    answer = json.loads(last) if last.startswith("{") else {}
    # SELinux may forbid running CPUID from memory; the kernel's list is next best.
    flags = answer.get("flags") or _listed(host, "flags").split()
    if not flags:
        raise RuntimeError("CPUID gave no answer")
    # The system must also save the wide registers, or AVX instructions fault.
    avx = "avx" in flags and ("osxsave" in flags or not answer)
    model = (answer.get("model") or "").strip(" \0") or _listed_model(host)
    return Cpu(model or UNKNOWN, avx, avx and "avx2" in flags, avx and "avx512f" in flags)


def _listed(host: Host, key: str) -> str:
    match = re.search(rf"^(?:{key})\s*: (.*)", host.read("/proc/cpuinfo"), re.MULTILINE)
    return match.group(1).strip() if match else ""


def _listed_model(host: Host) -> str:
    if host.system == "Darwin":
        return host.run(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]).stdout.strip()
    return _listed(host, "model name|Hardware|Model")

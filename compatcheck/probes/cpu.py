"""The processor that the checked interpreter sees, which under emulation is not the host's."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
from typing import Iterator

from compatcheck.facts.environment import Cpu
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.probes.children import cpuid
from compatcheck.probes.host import Host, Interpreter

_FIRST_PROCESSOR = 8192  # characters of /proc/cpuinfo; the kernel is slow to list hundreds


def read_cpu(host: Host, interpreter: Interpreter) -> Cpu:
    listing = host.read("/proc/cpuinfo", _FIRST_PROCESSOR)
    if interpreter.machine not in ("x86_64", "x86"):
        return Cpu(_listed_model(host, listing) or UNKNOWN)
    flags, model = _listed(listing, "flags").split(), ""
    emulators = list(_emulators(host))
    # The kernel's list is that of the host. A Python that is only named may be a wrapper script.
    if emulators or not flags or not _is_a_program(interpreter.executable):
        # SELinux may forbid running CPUID from memory; the kernel's list is next best.
        flags, model = _ask_cpuid(host, interpreter, emulators) or (flags, model)
    if not flags:
        raise RuntimeError("CPUID gave no answer")
    avx = "avx" in flags
    model = model or _listed_model(host, listing)
    return Cpu(model or UNKNOWN, avx, avx and "avx2" in flags, avx and "avx512f" in flags)


def _is_a_program(path: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"
    return False


def _emulators(host: Host) -> Iterator[list[str]]:
    """How qemu-user was started, if it runs the job. The job's children run on the host."""
    for process in dict.fromkeys((host.job or os.getpid(), os.getpid())):
        # qemu answers for /proc/self/cmdline itself, but not for a thread's.
        words = host.read(f"/proc/{process}/task/{process}/cmdline").split("\0")
        if os.path.basename(words[0]).startswith(("qemu-x86_64", "qemu-i386")):
            model = words[words.index("-cpu") :][:2] if "-cpu" in words else []
            yield [words[0], *model]


def _ask_cpuid(
    host: Host, interpreter: Interpreter, emulators: list[list[str]]
) -> tuple[list[str], str] | None:
    from importlib.util import find_spec

    spec = find_spec("cpuinfo")
    folder = os.path.dirname(spec.origin or "") if spec else ""
    argv = [interpreter.executable, "-S", "-B", cpuid.__file__, folder]
    own = interpreter.executable == sys.executable and _is_a_program(sys.executable)
    for emulator in [*emulators, []] if own else [[]]:
        # Under binfmt_misc the emulator may lie outside the container; then children get it too.
        with contextlib.suppress(FileNotFoundError):
            printed = re.search(r"^\{.+\}", host.run([*emulator, *argv]).stdout, re.MULTILINE)
            if printed:
                answer = json.loads(printed.group())
                # The system must also save the wide registers, or AVX instructions fault.
                unsaved = set() if "osxsave" in answer["flags"] else {"avx"}
                return list({*answer["flags"]} - unsaved), (answer["model"] or "").strip(" \0")
    return None


def _listed(listing: str, key: str) -> str:
    match = re.search(rf"^(?:{key})\s*: (.*)", listing, re.MULTILINE)
    return match.group(1).strip() if match else ""


def _listed_model(host: Host, listing: str) -> str:
    if host.system == "Darwin":
        return host.run(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]).stdout.strip()
    return _listed(listing, "model name|Hardware|Model")

"""Asks NVML about the driver and the GPUs. A script, run by nvidia/nvml.py in a process of its own.

It prints each fact as soon as it has it, so that a hang or a crash loses only what was yet to
come. Its start is most of the probe's cost: it imports little, and nothing of compatcheck.

Arguments: the folder of pynvml.py, and the seconds after which to give up.
"""

from __future__ import annotations

import faulthandler
import json
import sys

TYPE_CHECKING = False  # without importing typing
if TYPE_CHECKING:
    from typing import Any

MARK = "compatcheck-nvml "  # NVML may print, too
MIB = 1024 * 1024

# By nvmlReturn_t. Numbers, because older releases of nvidia-ml-py lack some of the names.
NO_LIBRARY = (12, 13)  # not found, or without the function that starts it
NO_GPU = 28
DRIVER_FAILURES = {4: "no-permission", 9: "not-loaded", 18: "mismatch"}
GPU_FAILURES = {4: "no-permission", 15: "lost"}
GPU_IS_DOWN = (15, 16)  # lost, or in need of a reset


def tell(subject: str, **facts: object) -> None:
    print(f"\n{MARK}{json.dumps([subject, facts])}", flush=True)


def tell_failure(subject: str, error: Any, failures: dict[int, str]) -> None:
    tell(subject, error=str(error), failure=failures.get(error.value, "other"))


def ask(nvml: Any, function: str, *arguments: object) -> Any:
    """One answer, or None where this driver, system or GPU does not give it."""
    try:
        answer = getattr(nvml, function)(*arguments)
        return answer.decode() if isinstance(answer, bytes) else answer
    except nvml.NVMLError as error:
        if arguments and error.value in GPU_IS_DOWN:
            raise
    except UnicodeDecodeError:  # driver 555 under WSL gives garbage for a name
        pass
    except AttributeError:  # nvidia-ml-py3 overwrites pynvml.py with one from 2017
        pass
    return None


def describe_gpu(nvml: Any, index: int) -> None:
    gpu = f"gpu:{index}"
    try:
        handle = nvml.nvmlDeviceGetHandleByIndex(index)
        if name := ask(nvml, "nvmlDeviceGetName", handle):
            tell(gpu, name=name)
        if capability := ask(nvml, "nvmlDeviceGetCudaComputeCapability", handle):
            tell(gpu, capability="{}.{}".format(*capability))
        if uuid := ask(nvml, "nvmlDeviceGetUUID", handle):
            tell(gpu, uuid=uuid)
        if memory := ask(nvml, "nvmlDeviceGetMemoryInfo", handle):
            tell(gpu, memory_mib=memory.total // MIB, free_mib=memory.free // MIB)
        if mig_modes := ask(nvml, "nvmlDeviceGetMigMode", handle):
            tell(gpu, mig=bool(mig_modes[0]))
    except nvml.NVMLError as error:
        tell_failure(gpu, error, GPU_FAILURES)


def describe_driver(nvml: Any) -> None:
    try:
        nvml.nvmlInit()
        if version := ask(nvml, "nvmlSystemGetDriverVersion"):
            tell("driver", version=version)
        # Only _v2 asks libcuda, and so sees a forward-compatibility package.
        cuda = ask(nvml, "nvmlSystemGetCudaDriverVersion_v2")
        if cuda := cuda or ask(nvml, "nvmlSystemGetCudaDriverVersion"):
            tell("driver", cuda=f"{cuda // 1000}.{cuda % 1000 // 10}")
        count = nvml.nvmlDeviceGetCount()
    except nvml.NVMLError as error:
        if error.value in NO_LIBRARY:
            tell("nvml", missing=True)
        elif error.value == NO_GPU:
            tell("nvml", count=0)
        else:
            tell_failure("driver", error, DRIVER_FAILURES)
        return
    tell("nvml", count=count)
    for index in range(count):
        describe_gpu(nvml, index)


def import_pynvml(folder: str) -> Any:
    sys.path.append(folder)
    import pynvml

    return pynvml


def silence_crashes() -> None:
    """Leave no core file, and open no dialog box that would wait for a click."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main(pynvml_folder: str, lifetime: str) -> None:
    # In case the parent is itself killed before it can end a hang.
    faulthandler.dump_traceback_later(float(lifetime), exit=True)
    silence_crashes()
    nvml = import_pynvml(pynvml_folder)
    tell("nvml", started=True)
    try:
        describe_driver(nvml)
    except OSError as error:  # how ctypes reports an access violation on Windows
        tell("driver", error=str(error), failure="crash")
    tell("nvml", finished=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

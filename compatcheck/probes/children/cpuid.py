"""Prints, as JSON, the processor as this process sees it. The argument is py-cpuinfo's folder."""

import json
import sys


def read(folder):
    # type: (str) -> str
    sys.path.append(folder)
    import cpuinfo  # its one module, as the checked Python need not have the package

    # get_cpu_info() would take a second, and would report the host of an emulated processor.
    cpuid = cpuinfo.CPUID()
    if cpuid.is_selinux_enforcing:
        return "{}"
    extensions = cpuid.get_max_extension_support()
    flags = cpuid.get_flags(extensions)
    return json.dumps({"model": cpuid.get_processor_brand(extensions), "flags": list(flags)})


if __name__ == "__main__":
    sys.stdout.write("\n" + read(sys.argv[1]) + "\n")

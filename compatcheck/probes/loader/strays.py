"""The places where libraries lie that are installed, yet out of the loader's reach."""

from __future__ import annotations

import os
from pathlib import Path

from compatcheck.probes.host import Host, Interpreter
from compatcheck.probes.loader.linux_search import system_folders
from compatcheck.probes.loader.search import Place, distinct
from compatcheck.probes.loader.toolkit import installed_toolkits, program_files
from compatcheck.probes.loader.windows_search import pip_folders
from compatcheck.probes.paddle.native_files import matching


def stray_folders(host: Host, interpreter: Interpreter) -> list[Place]:
    """Those that exist, with their origin. The nearer to the checked environment, the earlier."""
    windows = host.system == "Windows"
    sites = [Path(one) for one in interpreter.path]
    prefixes = (interpreter.prefix, interpreter.base_prefix, host.variables.get("CONDA_PREFIX"))
    conda = [Path(one) for one in prefixes if one and os.path.isdir(Path(one, "conda-meta"))]
    toolkits = installed_toolkits(host)
    if windows:
        pip = [one for site in sites for one in pip_folders(site)]
        in_conda, in_toolkit = ("Library/bin", "bin"), ("bin", "bin/x64")
        # cuDNN's own installer: v8.x/bin, or v9.x/bin/<CUDA>.
        cudnn = program_files(host) / "NVIDIA/CUDNN"
        system = [*matching(cudnn, "v*/bin"), *matching(cudnn, "v*/bin/*")]
    else:
        pip = [one for site in sites for one in matching(site / "nvidia", "*/lib")]
        in_conda, in_toolkit = ("lib", "lib64"), ("lib64", "lib")
        local = [host.root / "usr/local" / name for name in in_toolkit]
        system = [*system_folders(host, interpreter), *local]
    places = [
        *(Place(folder, "pip") for folder in pip),
        *(Place(site / "tensorrt_libs", "pip") for site in sites),
        *(Place(prefix / name, "conda") for prefix in conda for name in in_conda),
        *(Place(home / name, "toolkit") for home in toolkits for name in in_toolkit),
        *(Place(folder, "system") for folder in system),
        # Last, since the folder also holds an OpenMP library that may displace Paddle's.
        *(Place(site / "torch/lib", "pip") for site in sites),
    ]
    return distinct(place for place in places if os.path.isdir(place.path))

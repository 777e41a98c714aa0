"""What PyTorch's packages, and a toolkit on the path, do to the libraries of a 3.x GPU wheel."""

from __future__ import annotations

import posixpath
import re
from typing import Iterator, NamedTuple

from compatcheck.base import versions
from compatcheck.base.names import split_requirement
from compatcheck.base.text import Text, sentences
from compatcheck.facts.gpus import Library
from compatcheck.matrix.gpu_entries import NvidiaPackage, TorchPair
from compatcheck.rules.base import PADDLE_ISSUES, Problem, listed, rule
from compatcheck.rules.gpu.cuda_libraries import NO_GPU_JOB, cuda_library_missing
from compatcheck.rules.gpu.packages import (
    brings_cuda,
    built_with,
    declared_pin,
    name_in,
    nvidia_packages,
)
from compatcheck.rules.steps import DropLibraryFolders, Supply
from compatcheck.rules.supply import entries_for, library_path
from compatcheck.situation.situating import Situation

_APART = Text(
    "Use a CPU build of torch, or keep the two in separate environments.",
    "请改用 CPU 版 torch，或把两者放在不同的环境中。",
)


class _Difference(NamedTuple):
    package: NvidiaPackage
    pin: str  # torch's
    installed: str

    @property
    def breaks(self) -> bool:
        """A newer library of the same major version serves; an older one may lack functions."""
        wanted, found = _pinned_version(self.pin), versions.major_minor(self.installed)
        if wanted[:1] != found[:1]:
            return True
        steps = map(versions.major_minor, self.package.breaking_releases)
        every = self.package.every_minor_breaks and found < wanted
        return every or any(found < step <= wanted for step in steps)


def _pinned_version(pin: str) -> tuple[int, ...]:
    return versions.major_minor(pin.partition("==")[2].rstrip(".*"))


def _shares_packages(situation: Situation) -> bool:
    """On Windows torch brings its own DLLs, and takes nothing from these packages."""
    is_gpu_build = situation.paddle.device == "gpu"
    return is_gpu_build and situation.environment.os.system != "Windows" and brings_cuda(situation)


def _pairs(situation: Situation) -> Text:
    pairs = situation.matrix.entries("torch_pair", TorchPair)
    own = [one for one in pairs if versions.major_minor(one.cuda) == built_with(situation, "cuda")]
    cuda = (own or pairs)[0].cuda
    torches = [one.torch for one in pairs if one.cuda == cuda]
    return Text(
        f"Paddle's CUDA {cuda} wheel and torch {' or '.join(torches)} share every pin but NCCL's.",
        f"Paddle 的 CUDA {cuda} 安装包与 torch {' 或 '.join(torches)} 除 NCCL 外锁定的版本都相同。",
    )


def _overlaps(situation: Situation) -> Iterator[dict[str, str]]:
    """Each set of installed packages that write the same files, with their versions."""
    installed = situation.environment.packages
    for package in nvidia_packages(situation):
        by_major: dict[tuple[int, ...], dict[str, str]] = {}
        for name in map(name_in, package.names.values()):
            version, shared = installed.get(name), package.shares_files
            if version and shared is not None and versions.fit(version, shared) is versions.Fit.YES:
                by_major.setdefault(versions.numbers(version)[:1], {})[name] = version
        yield from (group for group in by_major.values() if len(group) > 1)


@rule(
    "nvidia-packages-overlap",
    "package",
    Text("NVIDIA's packages for two CUDAs share files.", "两种 CUDA 的 NVIDIA 包共用同名文件。"),
    "https://github.com/pytorch/pytorch/issues/188892",
    "https://github.com/opendatalab/MinerU/issues/992",
    after=(*NO_GPU_JOB, cuda_library_missing.id),
)
def nvidia_packages_overlap(situation: Situation) -> Problem | None:
    groups = list(_overlaps(situation)) if _shares_packages(situation) else []
    if not groups:
        return None
    names = "; ".join(" + ".join(group) for group in groups)
    message = Text(
        f"These packages write the same files, so the one installed last serves both Paddle and "
        f"torch: {names}. Uninstalling one removes the files of the other.",
        f"这些包写入同名文件，Paddle 和 torch 都只能用到最后安装的那一个：{names}。"
        "卸载其中一个会删掉另一个的文件。",
    )
    facts = tuple(f"packages.{name}" for group in groups for name in group)
    # With NCCL alone shared, as between CUDA 11 and 12, the two are reported to work together.
    if all("nccl" in name for group in groups for name in group):
        return Problem("info", message, _APART, facts)
    return Problem("warning", message, sentences([_APART, _pairs(situation)]), facts)


def _differences(situation: Situation) -> Iterator[_Difference]:
    for package in nvidia_packages(situation):
        for name in map(name_in, package.names.values()):
            pin = declared_pin(situation, name, "torch") or ""
            installed = situation.environment.packages.get(name)
            specifier = (split_requirement(pin) or ("", ""))[1]
            unmet = installed and versions.fit(installed, specifier, 1) is versions.Fit.NO
            if installed and unmet and _pinned_version(pin):
                yield _Difference(package, pin, installed)


@rule(
    "torch-pins-differ",
    "package",
    Text("torch pins other NVIDIA packages than Paddle.", "torch 锁定的 NVIDIA 包与 Paddle 不同。"),
    "https://github.com/PaddlePaddle/PaddleOCR/issues/17203",
    PADDLE_ISSUES + "74250",
)
def torch_pins_differ(situation: Situation) -> Problem | None:
    torch = situation.environment.packages.get("torch")
    if not torch or not _shares_packages(situation):
        return None
    differences = list(_differences(situation))
    breaking = [one for one in differences if one.breaks]
    if not breaking:
        return _harmless(situation, torch, differences)
    said = listed(f"{one.pin} ({one.installed})" for one in breaking)
    message = Text(
        f"torch {torch} needs these, and cannot work with the installed version in brackets: "
        f"{said}. It fails as it is imported or first uses the GPU. Some suites import torch if "
        "it is installed.",
        f"torch {torch} 需要以下版本，无法使用括号内已安装的版本：{said}。"
        "它会在导入或首次使用 GPU 时失败。有些套件只要发现 torch 就会导入它。",
    )
    facts = ("packages.torch", *(f"packages.{name_in(one.pin)}" for one in breaking))
    problem = Problem("warning", message, sentences([_APART, _pairs(situation)]), facts)
    if any(_pinned_version(one.pin)[0] != versions.numbers(one.installed)[0] for one in breaking):
        return problem  # Paddle needs the other major version
    newer = Text(
        "Install torch's versions; Paddle accepts newer ones of the same major version. If that "
        "does not help:",
        "请安装 torch 锁定的版本；同一主版本内的较新版本 Paddle 也能使用。如果仍然无效：",
    )
    return problem._replace(
        advice=sentences([newer, problem.advice]),
        steps=(Supply(tuple(one.pin for one in breaking)),),
    )


def _harmless(situation: Situation, torch: str, differences: list[_Difference]) -> Problem | None:
    if not differences:
        return None
    names = [name_in(one.pin) for one in differences]
    return Problem(
        "info",
        Text(
            f"torch {torch} pins other versions of {listed(names)}. pip warns of this, but none "
            "of these differences is known to break torch.",
            f"torch {torch} 锁定了 {listed(names)} 的其他版本。pip 会对此发出警告，"
            "但这些差异未见导致 torch 出错。",
        ),
        _pairs(situation),
        ("packages.torch", *(f"packages.{name}" for name in names)),
    )


def _old_toolkit_folder(situation: Situation) -> str | None:
    """For a report without the library: a toolkit on the path, of an older minor version."""
    built = built_with(situation, "cuda")
    linker = next(one for one in nvidia_packages(situation) if one.id == "nvjitlink")
    if not built or str(built[0]) not in linker.names:
        return None
    for entry in library_path(situation):
        toolkit = re.search(r"cuda-(\d+\.\d+)/(lib64|targets/[^/]+/lib)/?$", entry)
        found = versions.major_minor(toolkit and toolkit.group(1))
        if "nvidia/nvjitlink" in entry or found[:1] == built[:1]:
            return posixpath.normpath(entry) if found and found < built else None
    return None


@rule(
    "nvjitlink-hidden",
    "variables",
    Text("An old toolkit hides the wheel's nvJitLink.", "旧工具包遮蔽了安装包的 nvJitLink。"),
    "https://github.com/pytorch/pytorch/issues/111469",
    after=NO_GPU_JOB,
)
def nvjitlink_hidden(situation: Situation) -> Problem | None:
    if not situation.wants_nvidia or not _shares_packages(situation):
        return None
    found = situation.environment.libraries.get("nvjitlink") or Library()
    if found.path:
        folder = posixpath.dirname(found.path) if found.missing_symbols else None
    else:
        folder = _old_toolkit_folder(situation)
    entries = entries_for(situation, [folder]) if folder else ()
    if not entries:
        return None
    return Problem(
        "warning",
        Text(
            f"The old libnvJitLink in {folder} loads in place of the wheel's own. cuSPARSE and "
            "cuSOLVER then fail to load, with an undefined symbol.",
            f"{folder} 中较旧的 libnvJitLink 会取代安装包自带的版本被加载，"
            "导致 cuSPARSE 和 cuSOLVER 因符号未定义而无法加载。",
        ),
        Text(
            "Take that folder off LD_LIBRARY_PATH. This wheel brings its own CUDA libraries.",
            "请把该目录从 LD_LIBRARY_PATH 中去掉；该安装包自带 CUDA 库。",
        ),
        ("variables.LD_LIBRARY_PATH", "paddle.cuda", "libraries.nvjitlink.missing_symbols"),
        steps=(DropLibraryFolders(entries),),
    )


RULES = (nvidia_packages_overlap, torch_pins_differ, nvjitlink_hidden)

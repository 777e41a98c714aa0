"""Print a Paddle wheel's entry for matrices/wheels/<series>.toml, and what changed in it.

    python scripts/catalogue_entry.py paddlepaddle==3.3.1 --platform win_amd64
    python scripts/catalogue_entry.py paddlepaddle_gpu-3.3.1-cp312-cp312-linux_x86_64.whl \\
        --index https://www.paddlepaddle.org.cn/packages/stable/cu126/

Nothing in the wheel is run, so any system can read the wheel of any other. A file is for one
Python: add the others to `python` by hand. No file says which instruction set it needs, so
`instructions` is taken from the release before and marked as assumed.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

from packaging.tags import Tag
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from compatcheck.base import versions
from compatcheck.facts.environment import Paddle
from compatcheck.facts.records import encode
from compatcheck.formats.elf import Elf
from compatcheck.formats.version_module import parse_version_module
from compatcheck.matrix.entries import Wheel
from compatcheck.matrix.loading import Matrix
from compatcheck.probes.paddle.native_core import read_gpu_archs
from compatcheck.probes.paddle.native_files import cores, reading

DEVICES = {"paddlepaddle": "cpu", "paddlepaddle-gpu": "gpu"}
PLATFORMS = {  # a pattern for the tag: system, machine, the part of the id
    r"(many)?linux.*_x86_64": ("Linux", "x86_64", "linux"),
    r"(many)?linux.*_aarch64": ("Linux", "aarch64", "linux-aarch64"),
    r"win_amd64": ("Windows", "x86_64", "windows"),
    r"macosx.*_(x86_64|intel)": ("Darwin", "x86_64", "macos"),
    r"macosx.*_arm64": ("Darwin", "arm64", "macos-arm64"),
}
VERSION_MODULES = ("paddle/version/__init__.py", "paddle/version.py")
NATIVE_FILE = re.compile(r"paddle/(base|fluid|libs)/[^/]+\.(so[.\d]*|pyd|dll)")
USUAL_LIBRARY = re.compile(r"ld-linux|lib(c|m|z|dl|rt|util|pthread|stdc\+\+|gcc_s|gomp)\.so")
# What the nvidia-* packages bring. libcuda is the driver's.
TOOLKIT_LIBRARY = re.compile(r"lib(cu(?!da\.)|nv|nccl)")
RELEASE = re.compile(r"paddlepaddle([-_]gpu)?(==[\w.]+)?")
COMPARED = ("cuda", "cudnn", "gpu_archs", "pip_cuda", "glibc", "glibcxx", "links", "install")


class Needs(NamedTuple):
    """What loading the core asks of a Linux system."""

    glibc: str | None = None
    glibcxx: str | None = None
    libraries: tuple[str, ...] = ()


def read_wheel(path: Path, index: str | None = None) -> Wheel:
    name, version, _, tags = parse_wheel_filename(path.name)
    if name not in DEVICES:
        raise ValueError(f"{name} is neither {' nor '.join(DEVICES)}")
    tag = min(tags, key=str)
    system, machine, platform = platform_of(tag)
    with tempfile.TemporaryDirectory() as folder:
        paddle = unpack(path, Path(folder))
        core_paths = cores(paddle)
        if not core_paths:
            raise ValueError("it holds no native core")
        needs = linux_needs(core_paths[0]) if system == "Linux" else Needs()
        archs = paddle.gpu_archs or read_gpu_archs(paddle) or ()
    cuda, cudnn = paddle.cuda or cuda_of_suffix(version), paddle.cudnn or None
    gpu = DEVICES[name] == "gpu"
    if gpu and not archs:
        raise ValueError("it names no GPU architectures and holds no readable GPU code")

    develop = version.is_devrelease or version.base_version == "0.0.0"
    release = "0.0.0" if develop else version.public.partition(".post")[0]
    series = "develop" if develop else f"{version.major}.{version.minor}"
    build = "cu" + cuda.replace(".", "") if gpu and cuda else DEVICES[name]
    any_processor = machine != "x86_64" or any("noavx" in core.name for core in core_paths)
    instructions = None if any_processor else earlier_instructions(system, release)
    return Wheel(
        id=f"{series}-{platform}-{build}",
        releases=(release,),
        system=system,
        machine=machine,
        device=DEVICES[name],
        python=(f"{tag.interpreter[2]}.{tag.interpreter[3:]}",),
        basis={"default": "measured", **({"instructions": "assumed"} if instructions else {})},
        sources=(f"wheel:{path.name}",),
        suffix="" if version.post is None else f".post{version.post}",
        cuda=cuda if gpu else None,
        cudnn=cudnn if gpu else None,
        gpu_archs=archs,
        pip_cuda=bool(paddle.pip_cuda),
        glibc=needs.glibc,
        glibcxx=needs.glibcxx,
        instructions=instructions,
        links=tuple(
            one for one in needs.libraries if not (paddle.pip_cuda and TOOLKIT_LIBRARY.match(one))
        ),
        install=install_arguments(index, develop),
    )


def platform_of(tag: Tag) -> tuple[str, str, str]:
    for pattern, platform in PLATFORMS.items():
        if re.fullmatch(pattern, tag.platform) and re.fullmatch(r"cp\d{2,}", tag.interpreter):
            return platform
    raise ValueError(f"the catalogue has no place for the tag {tag}")


def unpack(path: Path, folder: Path) -> Paddle:
    """Read the version module, and extract the native files: their parsers need to seek."""
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        module = next((name for name in VERSION_MODULES if name in names), None)
        if module is None:
            raise ValueError("it holds no version module")
        paddle = parse_version_module(archive.read(module))
        archive.extractall(folder, filter(NATIVE_FILE.fullmatch, names))
    return paddle._replace(path=str(folder / "paddle"))


def linux_needs(core: Path) -> Needs:
    """Follow NEEDED from the core: a bundled file that nothing links cannot break the import."""
    bundled = core.parent.parent / "libs"
    queue, outside, symbol_versions = [core], set(), set()
    for path in queue:
        with reading(path) as reader:
            elf = Elf(reader)
            symbol_versions |= elf.needed_versions()
            for name in elf.links().needed:
                if not (bundled / name).is_file():
                    outside.add("libpython" if name.startswith("libpython") else name)
                elif bundled / name not in queue:
                    queue.append(bundled / name)
    return Needs(
        newest("GLIBC", symbol_versions),
        newest("GLIBCXX", symbol_versions),
        tuple(sorted(name for name in outside if not USUAL_LIBRARY.match(name))),
    )


def newest(family: str, symbol_versions: Iterable[str]) -> str | None:
    matches = (re.fullmatch(family + r"_([\d.]+)", name) for name in symbol_versions)
    return max((match[1] for match in matches if match), key=Version, default=None)


def cuda_of_suffix(version: Version) -> str | None:
    """For wheels before 2.2, whose version module is silent on CUDA."""
    if version.post is None:
        return None
    major, last = divmod(version.post, 10)
    return f"{major}.{0 if version.major == 1 else last}"  # in 1.x the last digit is cuDNN's


def earlier_instructions(system: str, release: str) -> str:
    def is_earlier(wheel: Wheel) -> bool:
        return release == "0.0.0" or Version(wheel.releases[0]) <= Version(release)

    wheels = [
        wheel
        for wheel in Matrix().wheels
        if wheel.system == system and wheel.instructions and is_earlier(wheel)
        if not versions.is_develop(wheel.releases[0])
    ]
    latest = max(wheels, key=lambda wheel: Version(wheel.releases[0]), default=None)
    return latest.instructions if latest else "avx"


def install_arguments(index: str | None, develop: bool) -> tuple[str, ...]:
    if index is None:
        return ()
    return (*(["--pre"] if develop else []), "-f" if index.endswith(".html") else "-i", index)


def changes(wheel: Wheel) -> list[str]:
    """Against the last release before it for that system and device, of the nearest CUDA."""
    release, cuda = Version(wheel.releases[0]), versions.major_minor(wheel.cuda)
    earlier = [
        (Version(one), versions.major_minor(old.cuda) == cuda, versions.major_minor(old.cuda), old)
        for old in Matrix().wheels
        if (old.system, old.machine, old.device) == (wheel.system, wheel.machine, wheel.device)
        for one in old.releases
        if not versions.is_develop(one) and (Version(one) < release or not any(release.release))
    ]
    if not earlier:
        return ["The catalogue has no earlier release for this system and device."]
    last, _, _, old = max(earlier, key=lambda one: one[:3])
    lines = [
        f"  {key}: {literal(getattr(old, key))} -> {literal(getattr(wheel, key))}"
        for key in COMPARED
        if differs(key, getattr(old, key), getattr(wheel, key))
    ]
    lines += [f"  python: adds {one}" for one in wheel.python if one not in old.python]
    return [f"{'Changed' if lines else 'Nothing changed'} since {last} ({old.id})", *lines]


def differs(key: str, old: object, new: object) -> bool:
    """The catalogue may leave out cuDNN's patch level."""
    return not versions.agree(old, new) if key == "cudnn" and old and new else old != new


def download(requirement: str, folder: Path, options: argparse.Namespace) -> Path:
    """Only a wheel is taken, so pip runs none of the package's code."""
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    command += ["--dest", str(folder), requirement, *install_arguments(options.index, False)]
    command += ["--platform", options.platform] if options.platform else []
    command += ["--python-version", options.python] if options.python else []
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise ValueError(finished.stderr.strip().rpartition("\n")[2])
    return next(folder.glob("*.whl"))


def to_toml(wheel: Wheel) -> str:
    table = encode(wheel)
    for key in ("basis", "sources"):  # last, as in the catalogue
        table[key] = table.pop(key)
    return "\n".join(["[[wheel]]", *(f"{key} = {literal(item)}" for key, item in table.items())])


def literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {literal(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wheel", metavar="WHEEL", help="a file, or a release: paddlepaddle==3.3.1")
    parser.add_argument("--platform", metavar="TAG", help="of a release's wheel: win_amd64")
    parser.add_argument("--python", metavar="VERSION", help="of a release's wheel: 3.12")
    parser.add_argument("--index", metavar="URL", help="where pip finds a wheel that PyPI lacks")
    options = parser.parse_args(arguments)
    try:
        with tempfile.TemporaryDirectory() as folder:
            is_release = RELEASE.fullmatch(options.wheel)
            path = download(options.wheel, Path(folder), options) if is_release else options.wheel
            wheel = read_wheel(Path(path), options.index)
    except (OSError, ValueError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        print(f"{options.wheel}: {error}", file=sys.stderr)
        return 2
    print(to_toml(wheel), *(f"# {line}" for line in changes(wheel)), sep="\n")
    if wheel.device == "gpu" and not (wheel.cuda and wheel.cudnn):
        print("The wheel does not state `cuda` and `cudnn`: see Paddle's docs.", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())

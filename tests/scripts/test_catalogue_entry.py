"""The maintainer's script, on small wheels with real ELF files."""

from __future__ import annotations

import shutil
import struct
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Mapping

import pytest

from compatcheck.matrix.entries import Wheel
from compatcheck.matrix.validation import load_site

SCRIPT = Path(__file__).parents[2] / "scripts" / "catalogue_entry.py"
INDEX = "https://www.paddlepaddle.org.cn/packages/stable/cu126/"
VERSION_MODULE = "paddle/version/__init__.py"
CORE = "paddle/base/libpaddle.so"

needs_compiler = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="needs a C compiler for Linux"
)


def run(wheel: Path, *options: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, str(SCRIPT), str(wheel), *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def write_wheel(path: Path, files: Mapping[str, str | Path]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str) else content.read_bytes())
    return path


def entry_of(wheel: Path, *options: str) -> Wheel:
    """The printed entry, as the matrix loads and validates it."""
    result = run(wheel, *options)
    assert result.returncode == 0, result.stderr
    site = wheel.parent / "site"
    site.mkdir()
    (site / "wheel.toml").write_text(result.stdout)
    (entry,) = (one for one in load_site(site).wheels if one.sources == (f"wheel:{wheel.name}",))
    return entry


def library(folder: Path, name: str, source: str, *links: Path, version: str = "") -> Path:
    """A shared library whose symbols all have `version`."""
    path = folder / name
    flags = ["-shared", "-fPIC", "-nostdlib", f"-Wl,-soname,{name},--no-as-needed"]
    if version:
        script = folder / f"{name}.map"
        script.write_text(version + " { global: *; };")
        flags.append(f"-Wl,--version-script={script}")
    command = ["cc", *flags, "-o", str(path), *map(str, links), "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def gpu_code(*archs: int) -> str:
    entries = b"".join(struct.pack("<H2xIQ12xI8xQ", 2, 48, 0, arch, 0) for arch in archs)
    data = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries
    values = ",".join(map(str, data))
    return f'const unsigned char code[] __attribute__((section(".nv_fatbin"))) = {{{values}}};'


@needs_compiler
def test_reads_the_needs_and_gpu_code_of_the_native_files(tmp_path: Path) -> None:
    libc = library(tmp_path, "libc.so.6", "void old(void) {}", version="GLIBC_2.9")
    libm = library(tmp_path, "libm.so.6", "void new(void) {}", version="GLIBC_2.28")
    cxx = library(tmp_path, "libstdc++.so.6", "void cxx(void) {}", version="GLIBCXX_3.4.22")
    ssl, python, fortran = (
        library(tmp_path, name, "")
        for name in ("libssl.so.1.1", "libpython3.9.so.1.0", "libgfortran.so.4")
    )
    calls = "void {0}(void); void call_{0}(void) {{ {0}(); }}".format
    phi = library(tmp_path, "libphi.so", calls("new") + gpu_code(70, 86), libm, ssl)
    core = library(tmp_path, "libpaddle.so", calls("old") + calls("cxx"), libc, cxx, phi, python)
    wheel = write_wheel(
        tmp_path / "paddlepaddle_gpu-2.6.9.post117-cp39-cp39-linux_x86_64.whl",
        {
            VERSION_MODULE: "cuda_version = '11.7'\ncudnn_version = '8.4.1'\nraise SystemExit(9)",
            CORE: core,
            "paddle/libs/libphi.so": phi,
            "paddle/libs/libunused.so": library(tmp_path, "libunused.so", "", fortran),
        },
    )
    page = "https://www.paddlepaddle.org.cn/whl/linux/mkl/avx/stable.html"
    assert entry_of(wheel, "--index", page) == Wheel(
        id="2.6-linux-cu117",
        releases=("2.6.9",),
        system="Linux",
        machine="x86_64",
        device="gpu",
        python=("3.9",),
        basis={"default": "measured", "instructions": "assumed"},
        sources=(f"wheel:{wheel.name}",),
        suffix=".post117",
        cuda="11.7",
        cudnn="8.4.1",
        gpu_archs=("sm_70", "sm_86"),
        glibc="2.28",
        glibcxx="3.4.22",
        instructions="avx",
        links=("libpython", "libssl.so.1.1"),
        install=("-f", page),
    )


@needs_compiler
def test_a_pip_build_needs_the_driver_but_not_the_toolkit(tmp_path: Path) -> None:
    links = (library(tmp_path, name, "") for name in ("libcudart.so.12", "libcuda.so.1"))
    module = (
        "cuda_version = '12.6'\ncudnn_version = '9.5.1'\n"
        "compiled_cuda_archs = [75, 90]\nwith_pip_cuda_libraries = 'ON'"
    )
    wheel = write_wheel(
        tmp_path / "paddlepaddle_gpu-3.9.0-cp313-cp313-linux_x86_64.whl",
        {VERSION_MODULE: module, CORE: library(tmp_path, "libpaddle.so", "", *links)},
    )
    entry = entry_of(wheel, "--index", INDEX)
    assert (entry.pip_cuda, entry.links) == (True, ("libcuda.so.1",))
    assert (entry.gpu_archs, entry.instructions) == (("sm_75", "sm_90"), "avx2")
    assert entry.install == ("-i", INDEX)


@pytest.mark.parametrize(
    ("name", "core", "expected"),
    [
        (
            "3.9.0rc1-cp310-cp310-macosx_11_0_arm64",
            CORE,
            ("3.9-macos-arm64-cpu", ("3.9.0rc1",), None, ("-i", INDEX)),
        ),
        (
            "3.9.0.dev20270101-cp310-cp310-win_amd64",
            "paddle/base/libpaddle.pyd",
            ("develop-windows-cpu", ("0.0.0",), "avx", ("--pre", "-i", INDEX)),
        ),
        (
            "1.8.9-cp37-cp37m-win_amd64",
            "paddle/fluid/core_noavx.pyd",
            ("1.8-windows-cpu", ("1.8.9",), None, ("-i", INDEX)),
        ),
    ],
)
def test_cpu_wheels_of_other_systems(
    tmp_path: Path, name: str, core: str, expected: tuple[object, ...]
) -> None:
    module = "cuda_version = 'False'\nwith_pip_cuda_libraries = 'ON'"
    wheel = write_wheel(tmp_path / f"paddlepaddle-{name}.whl", {VERSION_MODULE: module, core: ""})
    entry = entry_of(wheel, "--index", INDEX)
    assert (entry.id, entry.releases, entry.instructions, entry.install) == expected
    assert (entry.cuda, entry.pip_cuda) == (None, False)


@pytest.mark.parametrize(
    ("name", "files", "cause"),
    [
        ("numpy-2.0.0-cp39-cp39-win_amd64.whl", {}, "neither paddlepaddle"),
        ("paddlepaddle-3.0.0-cp39-cp39-win32.whl", {}, "no place for the tag"),
        ("paddlepaddle-3.0.0-cp39-cp39-win_amd64.whl", {}, "no version module"),
        ("paddlepaddle-3.0.0-cp39-cp39-win_amd64.whl", {VERSION_MODULE: ""}, "no native core"),
        ("paddlepaddle-3.0.0-cp39-cp39-win_amd64.whl", None, "not a zip file"),
        (
            "paddlepaddle-3.0.0-cp39-cp39-linux_x86_64.whl",
            {VERSION_MODULE: "", CORE: "only some text"},
            "not an ELF file",
        ),
        (
            "paddlepaddle_gpu-2.6.2-cp39-cp39-win_amd64.whl",
            {VERSION_MODULE: "", "paddle/base/libpaddle.pyd": ""},
            "no GPU architectures",
        ),
    ],
)
def test_refuses_in_one_line(
    tmp_path: Path, name: str, files: Mapping[str, str] | None, cause: str
) -> None:
    wheel = tmp_path / name
    if files is None:
        wheel.write_text("<html>404</html>")
    else:
        write_wheel(wheel, files)
    result = run(wheel)
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert cause in line


def changes_in(folder: Path, name: str, module: str) -> list[str]:
    files = {VERSION_MODULE: module, "paddle/base/libpaddle.pyd": ""}
    printed = run(write_wheel(folder / name, files), "--index", INDEX).stdout
    return [line for line in printed.splitlines() if line.startswith("#")]


def test_says_what_changed_since_the_last_release_of_that_build(tmp_path: Path) -> None:
    module = (
        "cuda_version = '12.6'\ncudnn_version = '9.5.1'\n"
        "compiled_cuda_archs = [80, 86, 89]\nwith_pip_cuda_libraries = 'ON'"
    )
    assert changes_in(tmp_path, "paddlepaddle_gpu-3.3.2-cp314-cp314-win_amd64.whl", module) == [
        "# Changed since 3.3.1 (3.3-windows-cu126)",
        '#   gpu_archs: ["sm_75", "sm_80", "sm_86", "sm_89"] -> ["sm_80", "sm_86", "sm_89"]',
        "#   python: adds 3.14",
    ]
    assert changes_in(tmp_path, "paddlepaddle-1.0.0-cp37-cp37m-win_amd64.whl", "") == [
        "# The catalogue has no earlier release for this system and device."
    ]

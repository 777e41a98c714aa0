import os
import struct

import pytest

from compatcheck.facts.environment import NativeCore, Paddle
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.probes.host import Host
from compatcheck.probes.paddle.native_core import read_core, read_gpu_archs
from tests.binaries import built, container, elf, interpreter_in, pe, write


@pytest.fixture
def package(tmp_path):
    return tmp_path / "site/paddle"


def core_of(tmp_path, system, variables=None, **facts):
    host = Host(system, {"SYSTEMROOT": str(tmp_path / "Windows"), **(variables or {})}, tmp_path)
    paddle = Paddle(path=str(tmp_path / "site/paddle"))
    return read_core(host, interpreter_in(tmp_path, **facts), paddle)


@pytest.mark.parametrize(
    ("name", "data", "system", "machine"),
    [
        ("libpaddle.so", elf(machine=183), "Linux", "aarch64"),
        ("libpaddle.pyd", pe(), "Windows", "x86_64"),
        ("libpaddle.so", b"\xcf\xfa\xed\xfe\x0c\0\0\1" + bytes(99), "Darwin", "arm64"),
    ],
    ids=["elf", "pe", "mach-o"],
)
def test_a_foreign_core_is_named_and_not_resolved(tmp_path, package, name, data, system, machine):
    write(package / "base" / name, data)
    assert core_of(tmp_path, "Linux") == NativeCore(system, machine)


@pytest.mark.parametrize("machine", ["x86_64", "arm64"])
def test_a_universal_core_suits_both_macs(tmp_path, package, machine):
    header = struct.pack(">III16xI16x", 0xCAFEBABE, 2, 0x01000007, 0x0100000C)
    write(package / "base/libpaddle.so", header)
    assert core_of(tmp_path, "Darwin", machine=machine) == NativeCore("Darwin", machine)


@pytest.mark.parametrize(
    ("cores", "needs_avx"),
    [
        (["core_avx"], True),
        (["core_avx", "core_noavx"], False),
        (["core_noavx"], False),
        (["libpaddle"], UNKNOWN),
    ],
)
def test_a_noavx_core(tmp_path, package, cores, needs_avx):
    for name in cores:
        write(package / f"fluid/{name}.pyd", pe())
    assert core_of(tmp_path, "Windows").needs_avx is needs_avx


@pytest.mark.parametrize("size", [0, 30, 5000])
def test_a_cut_core_leaves_all_unknown(tmp_path, package, size):
    write(package / "base/libpaddle.so", built("kernels.elf")[:size])
    assert core_of(tmp_path, "Linux") == NativeCore()
    assert read_gpu_archs(Paddle(path=str(package))) is UNKNOWN


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_never_opened(package):
    write(package / "base/libpaddle.so", built("kernels.elf"))
    (package / "libs").mkdir()
    os.mkfifo(package / "libs/libphi.so")
    assert read_gpu_archs(Paddle(path=str(package))) is UNKNOWN


def test_no_core(tmp_path):
    assert core_of(tmp_path, "Linux") == NativeCore()
    assert read_gpu_archs(Paddle()) is UNKNOWN


def test_the_file_with_the_most_gpu_code_decides(package):
    write(package / "base/libpaddle.so", built("suffixes.elf"))
    write(package / "libs/libphi.so", built("private.elf"))
    write(package / "libs/libphi_core.so", built("kernels.elf"))
    assert read_gpu_archs(Paddle(path=str(package))) == ("sm_75", "sm_86", "compute_86")


def test_bundled_libraries_of_other_projects_do_not_count(package):
    write(package / "fluid/core_avx.pyd", pe(gpu_code=container(35, 75) + bytes(8)))
    write(package / "libs/warpctc.dll", pe(gpu_code=container(30, 62) * 9))
    assert read_gpu_archs(Paddle(path=str(package))) == ("sm_35", "sm_75")


class TestWindows:
    @pytest.fixture(autouse=True)
    def wheel(self, tmp_path, package):
        imports = ("python311.dll", "mkldnn.dll", "KERNEL32.dll", "api-ms-win-crt-math-l1-1-0.dll")
        write(package / "base/libpaddle.pyd", pe(*imports))
        write(package / "libs/mkldnn.dll", pe("VCOMP140.DLL", "kernel32.dll", "mkldnn.dll"))
        write(tmp_path / "python311.dll", pe())
        write(tmp_path / "Windows/System32/kernel32.dll", pe("ntdll.dll"))

    def test_imports_are_followed_through_bundled_dlls(self, tmp_path):
        assert core_of(tmp_path, "Windows").missing_libraries == ("VCOMP140.DLL",)

    @pytest.mark.parametrize("folder", ["Windows/System32", "site/paddle/libs", ".", "Library/bin"])
    def test_folders_that_serve(self, tmp_path, folder):
        write(tmp_path / folder / "vcomp140.dll", pe())
        assert core_of(tmp_path, "Windows").missing_libraries == ()

    def test_a_32_bit_dll_does_not_serve(self, tmp_path):
        write(tmp_path / "vcomp140.dll", pe(machine=0x14C))
        assert core_of(tmp_path, "Windows").missing_libraries == ("VCOMP140.DLL",)

    @pytest.mark.parametrize(("version", "missing"), [("3.7.9", ()), ("3.8.0", ("VCOMP140.DLL",))])
    def test_path_serves_only_before_python_3_8(self, tmp_path, version, missing):
        variables = {"PATH": str(write(tmp_path / "tools/vcomp140.dll", pe()).parent)}
        assert core_of(tmp_path, "Windows", variables, version=version).missing_libraries == missing

    def test_a_damaged_dll_leaves_it_unknown(self, tmp_path, package):
        write(package / "libs/mkldnn.dll", b"MZ")
        assert core_of(tmp_path, "Windows") == NativeCore("Windows", "x86_64")

"""Small libraries from gcc, with glibc's loader as the judge of what we say about them."""

import platform
import shutil
import subprocess
import sys

import pytest

from compatcheck.facts.environment import NativeCore, Paddle
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.probes.host import Host
from compatcheck.probes.loader.libraries import find_libgl
from compatcheck.probes.paddle.native_core import links_zlib, read_core
from tests.binaries import built, interpreter_in, write

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or platform.libc_ver()[0] != "glibc" or not shutil.which("gcc"),
    reason="needs glibc and gcc",
)

# Stands in for Python: it imports the module that it is given.
IMPORTER = """#include <dlfcn.h>
int main(int count, char **arguments) { return !dlopen(arguments[1], RTLD_NOW); }
"""


def gcc(path, source, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    argv = ["gcc", "-o", path, "-Wl,--no-as-needed", "-xc", "-", "-xnone", *options]
    subprocess.run(argv, input=source.encode(), check=True)
    return path


def library(path, *options, source="int value;"):
    return gcc(path, source, "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *options)


class Install:
    def __init__(self, prefix):
        self.prefix, self.package = prefix, prefix / "site/paddle"
        self.core = self.package / "base/libpaddle.so"
        self.build_python()

    def build_python(self, *options):
        path = gcc(self.prefix / "bin/python", IMPORTER, "-ldl", *options)
        self.python = interpreter_in(self.prefix, executable=str(path), machine=platform.machine())

    def build_core(self, *options, source="int value;"):
        library(self.core, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../libs", *options, source=source)

    def host(self, **variables):
        return Host("Linux", variables, self.prefix)

    def read(self, **variables):
        return read_core(self.host(**variables), self.python, Paddle(path=str(self.package)))

    def faults(self, **variables):
        core = self.read(**variables)
        faults = core.missing_libraries + core.missing_versions + core.missing_symbols
        argv = [self.python.executable, self.core]
        assert subprocess.run(argv, env=variables, cwd=self.prefix).returncode == bool(faults)
        return faults


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path / "my env 环境")


def test_needs_are_followed_through_bundled_libraries(install):
    outside = library(install.prefix / "extra/libomp-test.so.1")
    install.build_core(library(install.package / "libs/libdnnl.so.3", outside))
    assert install.faults() == ("libomp-test.so.1",)
    assert install.faults(LD_LIBRARY_PATH=str(outside.parent)) == ()
    assert install.faults(LD_LIBRARY_PATH="/nowhere:extra") == ()
    assert install.faults(LD_PRELOAD="extra/libomp-test.so.1") == ()


def test_condas_rpath_serves_only_libraries_without_a_runpath(install):
    install.build_python("-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib")
    direct = library(install.prefix / "lib/libcudart.so.10.2")
    indirect = library(install.prefix / "lib/libomp-test.so.1")
    install.build_core(direct, library(install.package / "libs/libdnnl.so.3", indirect))
    assert install.faults() == ("libcudart.so.10.2",)


def test_a_library_that_python_has_loaded_serves(install):
    loaded = library(install.prefix / "lib/libssl-test.so.1.1")
    install.build_python(loaded, "-Wl,-rpath,$ORIGIN/../lib")
    install.build_core(loaded)
    assert install.faults() == ()


def test_a_missing_version(install):
    def runtime(version):
        script = write(install.prefix / "versions", b"%s { global: value; };" % version)
        return library(install.package / "libs/libcxx.so.6", f"-Wl,--version-script,{script}")

    source = "extern int value; int get(void) { return value; }"
    install.build_core(runtime(b"GLIBCXX_3.4.22"), source=source)
    assert install.faults() == ()
    runtime(b"GLIBCXX_3.4.19")
    assert install.faults() == ("GLIBCXX_3.4.22",)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the file is for x86-64")
def test_a_private_symbol_that_glibc_dropped(install):
    write(install.core, built("private.elf"))
    dropped = tuple(map(int, platform.libc_ver()[1].split(".")[:2])) >= (2, 34)
    assert install.faults() == (("_dl_sym",) if dropped else ())


def test_no_code_of_the_core_runs_and_nothing_is_written(install):
    source = """#include <stdio.h>
    __attribute__((constructor)) void start(void) { fopen("ran", "w"); }"""
    install.build_core(source=source)
    before = sorted(install.prefix.rglob("*"))
    assert install.read(LD_DEBUG="all", LD_DEBUG_OUTPUT="log", LD_WARN="1").missing_libraries == ()
    assert sorted(install.prefix.rglob("*")) == before


@pytest.mark.parametrize("size", [0, 4000])
def test_a_cut_bundled_library_leaves_it_unknown(install, size):
    bundled = library(install.package / "libs/libphi.so")
    install.build_core(bundled)
    write(bundled, bundled.read_bytes()[:size])
    assert install.read() == NativeCore("Linux", platform.machine())


def test_musl_is_not_asked(install):
    install.build_core()
    install.python = install.python._replace(glibc=None)
    assert install.read() == NativeCore("Linux", platform.machine())


def test_a_python_that_is_a_script(install):
    install.build_core(library(install.prefix / "lib/libssl-test.so.1.1"))
    write(install.prefix / "bin/python", b"#!/bin/sh\n")
    assert install.read().missing_libraries == ("libssl-test.so.1.1",)


def test_zlib_counts_if_python_has_it_from_the_start(install):
    assert links_zlib(install.host(), install.python) is False
    modules = write(install.prefix / "lib-dynload/math.so").parent
    with_modules = install.python._replace(path=(str(modules),))
    assert links_zlib(install.host(), with_modules) is True
    write(modules / "zlib.cpython-311-x86_64-linux-gnu.so")
    assert links_zlib(install.host(), with_modules) is False
    zlib = library(install.prefix / "lib/libz.so.1")
    install.build_python(library(zlib.with_name("libpython.so"), zlib), f"-Wl,-rpath,{zlib.parent}")
    assert links_zlib(install.host(), with_modules) is True


def test_libgl_matters_only_to_an_opencv_that_links_it(install):
    assert find_libgl(install.host(), install.python) is UNKNOWN
    module = write(install.prefix / "site/cv2/__init__.py").with_name("cv2.abi3.so")
    library(module)
    assert find_libgl(install.host(), install.python) is UNKNOWN
    gl = library(install.prefix / "gl/libGL.so.1")
    library(module, library(module.with_name("libQt5Gui.so"), gl), "-Wl,-rpath,$ORIGIN")
    assert find_libgl(install.host(LD_LIBRARY_PATH=str(gl.parent)), install.python).path == str(gl)
    loaded = subprocess.run([install.python.executable, module], env={}).returncode == 0
    assert (find_libgl(install.host(), install.python) is not None) == loaded

"""Paddle's search on Windows, in made-up file trees."""

import pytest

from compatcheck.facts.environment import Paddle
from compatcheck.facts.gpus import Library, ShadowedCopy, StrayLibrary
from compatcheck.matrix.loading import Matrix
from compatcheck.probes.host import Host
from compatcheck.probes.loader.libraries import find_libraries, find_strays
from tests.binaries import built, interpreter_in, pe, write

MATRIX = Matrix()
PARTS = tuple(
    f"cudnn_{one}64_8.dll" for one in ("ops_infer", "ops_train", "cnn_infer", "cnn_train")
)


class Machine:
    def __init__(self, root):
        self.root, self.site = root, root / "env/site"
        self.python = interpreter_in(root / "env", executable=str(root / "env/python.exe"))
        write(self.site / "paddle/base/libpaddle.pyd", pe())
        (root / "work").mkdir()

    def cudnn(self, folder):
        for part in PARTS:
            write(self.root / folder / part, pe())
        return write(self.root / folder / "cudnn64_8.dll", built("plain-version.pe"))

    def host(self, *path, **variables):
        variables = {
            "SYSTEMROOT": str(self.root / "Windows"),
            "PROGRAMFILES": str(self.root / "Programs"),
            "PATH": ";".join(str(self.root / folder) for folder in path),
            **variables,
        }
        return Host("Windows", variables, self.root / "work", self.root)

    def search(self, *path, variables=None, **build):
        # No real toolkit is a CUDA 11.9, so the folder that is compiled in is empty everywhere.
        paddle = Paddle(version="2.6.2", cuda="11.9", cudnn="8.6.0", path=str(self.site / "paddle"))
        host = self.host(*path, **variables or {})
        return find_libraries(host, self.python, paddle._replace(**build), MATRIX)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_a_bare_machine(machine):
    assert machine.search() == (dict.fromkeys(["cudnn", "cublas", "tensorrt", "libcuda"]), {})


def test_a_name_that_needs_an_unknown_version_is_not_sought(machine):
    assert "cudnn" not in machine.search(cudnn=None)[0]


def test_the_order_of_places(machine):
    places = {
        "env": "python",
        "Windows/System32": "system",
        "Windows": "system",
        "work": "working-folder",
        "env/site/paddle/libs": "paddle",
        "cuda": "PATH",
    }
    paths = [machine.cudnn(folder) for folder in places]
    for index, via in enumerate(places.values()):
        hidden = tuple(ShadowedCopy(str(path), "8.9.4") for path in paths[index + 1 :])
        assert machine.search("cuda")[0]["cudnn"] == Library(
            "8.9.4", str(paths[index]), via, hidden
        )
        paths[index].unlink()


def test_parts_are_not_sought_beside_cudnn(machine):
    flag = {"FLAGS_CUDA_DIR": str(machine.cudnn("cuda").parent)}
    found = machine.search(variables=flag, version="3.0.0")[0]["cudnn"]
    assert (found.found_via, found.missing_parts) == ("FLAGS_cuda_dir", PARTS)


@pytest.mark.parametrize(
    ("cuda", "name", "version"),
    [
        ("11.9", "cublas64_11.dll", "11.11.3"),
        ("10.0", "cublas64_100.dll", "10"),
        ("9.0", "cublas64_90.dll", "9"),
    ],
)
def test_the_names_of_cublas(machine, cuda, name, version):
    write(machine.root / "x86" / name, pe(machine=0x14C))
    path = write(machine.root / "cuda" / name, built("described-version.pe"))
    found = machine.search("x86", "cuda", cuda=cuda)[0]["cublas"]
    assert found[:3] == (version, str(path), "PATH")


def test_zlibwapi_is_wanted_only_by_a_cudnn_that_imports_it(machine):
    path = machine.cudnn("cuda")
    assert "zlibwapi" not in machine.search("cuda")[0]
    write(path.with_name("cudnn_cnn_infer64_8.dll"), pe("zlibwapi.dll"))
    write(path.with_name("zlibwapi.dll"), pe(machine=0x14C))
    torch = write(machine.site / "torch/lib/zlibwapi.dll", pe())
    libraries, strays = machine.search("cuda")
    assert (libraries["zlibwapi"], strays["zlibwapi"].path) == (None, str(torch))
    assert machine.search("cuda", torch.parent)[0]["zlibwapi"].path == str(torch)


def test_only_a_pip_build_reaches_pips_copy(machine):
    path = machine.cudnn("env/site/nvidia/cudnn/bin")
    assert machine.search()[1] == {"cudnn": StrayLibrary(str(path), path.name, "8.9.4", "pip")}
    machine.cudnn("cuda")
    found = machine.search("cuda", version="3.0.0", pip_cuda=True)[0]["cudnn"]
    assert (found.path, found.found_via, found.missing_parts) == (str(path), "pip", ())


@pytest.mark.parametrize(
    ("folder", "origin"),
    [
        ("NVIDIA GPU Computing Toolkit/CUDA/v11.2/bin", "toolkit"),
        ("NVIDIA/CUDNN/v8.9/bin", "system"),
    ],
)
def test_an_installation_that_is_not_on_path(machine, folder, origin):
    path = machine.cudnn(f"Programs/{folder}")
    assert machine.search()[1]["cudnn"] == StrayLibrary(str(path), path.name, "8.9.4", origin)


def test_a_conda_environment_serves_once_it_is_activated(machine):
    (machine.root / "env/conda-meta").mkdir()
    path = machine.cudnn("env/Library/bin")
    assert machine.search()[1]["cudnn"].origin == "conda"
    assert machine.search(path.parent)[0]["cudnn"].path == str(path)


def test_the_toolkit_and_the_driver(machine):
    nvcc = write(machine.root / "cuda/bin/nvcc.exe")
    write(machine.root / "cuda/version.txt", b"CUDA Version 10.1.243\r\n")
    driver = write(machine.root / "Windows/System32/nvcuda.dll", pe())
    libraries = machine.search("cuda/bin")[0]
    assert libraries["toolkit"] == Library("10.1", str(nvcc), "PATH")
    assert libraries["libcuda"] == Library(path=str(driver), found_via="system")


@pytest.mark.parametrize(("version", "offered"), [("3.7.9", True), ("3.8.0", False)])
def test_a_stray_import_is_offered_only_where_path_would_mend_it(machine, version, offered):
    write(machine.site / "torch/lib/vcomp140.dll", pe())
    found = find_strays(machine.host(), machine.python._replace(version=version), ["VCOMP140.DLL"])
    assert ("VCOMP140.DLL" in found) is offered


def test_the_folder_of_cuda_13_counts_only_if_paddles_import_names_it(machine):
    folder = machine.site / "nvidia/cu13/bin/x86_64"
    cublas = write(folder / "cublas64_13.dll", pe())
    build = {"version": "3.3.1", "cuda": "13.0", "pip_cuda": True}
    write(machine.site / "paddle/__init__.py", b"platform.machine() in ('x86_64', 'AMD64')")
    libraries, strays = machine.search(**build)
    assert (libraries["cublas"], strays["cublas"].path) == (None, str(cublas))
    assert machine.search(folder, **build)[0]["cublas"].found_via == "PATH"
    write(machine.site / "paddle/__init__.py", b"os.path.join(base, 'cu13', 'bin', 'x86_64')")
    assert machine.search(**build)[0]["cublas"].found_via == "add_dll_directory"

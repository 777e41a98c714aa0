"""Real Paddle as the judge of what its loader finds. That needs no GPU."""

import os
import subprocess
from pathlib import Path

import pytest

from compatcheck.facts.environment import Paddle
from compatcheck.matrix.loading import Matrix
from compatcheck.probes.host import Host
from compatcheck.probes.loader.libraries import find_libraries
from compatcheck.probes.paddle.native_core import read_core
from tests.binaries import built, interpreter_in, write
from tests.real import lab

pytestmark = pytest.mark.real

ASK = "import paddle; print(paddle.get_cudnn_version())"


class Install:
    """The shared Paddle 2.6.2, and a private copy of the folders of pip's cuDNN and cuBLAS."""

    def __init__(self, folder):
        venv = lab.gpu_262()
        self.folder = folder
        self.python = interpreter_in(folder, executable=str(venv / "bin/python"))
        package = str(next(venv.glob("lib/*/site-packages/paddle")))
        self.paddle = Paddle(version="2.6.2", cuda="11.8", cudnn="8.6.0", path=package)
        for file in lab.cuda_libraries().glob("nvidia/*/lib/*.so*"):
            self.link(Path("site", file.relative_to(lab.cuda_libraries())), file)
        self.cudnn = folder / "site/nvidia/cudnn/lib"

    def link(self, name, target=None):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target or self.cudnn / "libcudnn.so.8")

    def host(self, **variables):
        return Host("Linux", {"PATH": os.defpath, **variables}, self.folder)

    def search(self, **variables):
        return find_libraries(self.host(**variables), self.python, self.paddle, Matrix())

    def run(self, code, **variables):
        return self.host(**variables).run([self.python.executable, "-c", code], deadline=120)

    def agreed(self, **variables):
        """What both we and Paddle say."""
        cudnn, real = self.search(**variables)[0]["cudnn"], self.run(ASK, **variables)
        if cudnn and cudnn.missing_parts:
            assert f"Could not load library {cudnn.missing_parts[0]}" in real.stdout + real.stderr
            return "parts missing"
        assert real.stdout.split() == [
            "{}{}{:0>2}".format(*cudnn.version.split(".")) if cudnn else "None"
        ]
        return cudnn.version if cudnn else None


@pytest.fixture
def install(tmp_path):
    install = Install(tmp_path)
    if install.search()[0]["cudnn"]:
        pytest.skip("this machine has a cuDNN of its own")
    return install


def test_the_core_loads(install):
    core = read_core(install.host(), install.python, install.paddle)
    assert core[:5] == ("Linux", "x86_64", (), (), ())


def test_pips_name_is_not_enough(install):
    assert install.agreed(LD_LIBRARY_PATH=str(install.cudnn)) is None


def test_a_link_and_a_path_mend_it(install):
    strays = install.search()[1]
    for stray in (strays["cudnn"], strays["cublas"]):
        install.link(Path(stray.path).with_name(stray.wanted), stray.path)
    path = ":".join(os.path.dirname(strays[key].path) for key in ("cudnn", "cublas"))
    assert install.agreed(LD_LIBRARY_PATH=path) == "8.9.6"
    assert install.search(LD_LIBRARY_PATH=path)[0]["cublas"].version == "11.11.3"
    opened = install.run("import ctypes; ctypes.CDLL('libcublas.so')", LD_LIBRARY_PATH=path)
    assert opened.returncode == 0


def test_this_release_ignores_the_flags_variable(install):
    install.link(install.cudnn / "libcudnn.so")
    assert install.agreed(FLAGS_cudnn_dir=str(install.cudnn)) is None


def test_a_link_in_another_folder(install):
    install.link("links/libcudnn.so")
    assert install.agreed(LD_LIBRARY_PATH="links") == "parts missing"
    assert install.agreed(LD_LIBRARY_PATH=f"links:{install.cudnn}") == "8.9.6"


def test_what_the_loader_passes_over_and_what_stops_it(install):
    install.link(install.cudnn / "libcudnn.so")
    install.link("dangling/libcudnn.so", "nowhere")
    write(install.folder / "i686/libcudnn.so", built("i686.elf"))
    write(install.folder / "text/libcudnn.so", b"libcudnn.so.8")
    assert install.agreed(LD_LIBRARY_PATH=f"dangling:i686:{install.cudnn}") == "8.9.6"
    assert install.agreed(LD_LIBRARY_PATH=f"text:{install.cudnn}") is None


def test_an_earlier_copy_shadows_a_later_one(install):
    install.link(install.cudnn / "libcudnn.so")
    (install.folder / "old").mkdir()
    gcc = ["gcc", "-shared", "-xc", "-", "-o", install.folder / "old/libcudnn.so"]
    subprocess.run(gcc, input=b"long cudnnGetVersion(void) { return 7605; }", check=True)
    assert install.agreed(LD_LIBRARY_PATH=f"old:{install.cudnn}") == "7.6.5"
    hidden = install.search(LD_LIBRARY_PATH=f"old:{install.cudnn}")[0]["cudnn"].shadows
    assert [one.version for one in hidden] == ["8.9.6"]


def test_a_copy_with_no_version_in_any_file(install):
    for part in install.cudnn.glob("libcudnn_*"):
        install.link(f"bare/lib/{part.name}", part)
    write(install.folder / "bare/lib/libcudnn.so", (install.cudnn / "libcudnn.so.8").read_bytes())
    assert install.agreed(LD_LIBRARY_PATH="bare/lib") == "8.9.6"

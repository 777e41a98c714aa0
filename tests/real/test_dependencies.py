"""The experiment behind the [[dependency]] entries: hide a package, then import real Paddle."""

from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Callable, Iterable

import pytest

from compatcheck.base import versions
from tests.real import lab
from tests.support import MATRIX

pytestmark = pytest.mark.real

RELEASES: dict[str, Callable[[], Path]] = {
    "1.8.5": lambda: lab.venv(
        "cpu-185-py27", "2.7", "opencv-python==4.2.0.32", "paddlepaddle==1.8.5"
    ),
    "2.5.2": lab.gpu_252_numpy2,
    "2.6.2": lab.gpu_262,
    # The one release that has dropped astor but not yet decorator.
    "3.1.0": lambda: lab.venv("cpu-310", "3.11", "paddlepaddle==3.1.0"),
    "3.3.1": lab.cpu_331,
}
MODULES = {"pillow": "PIL", "protobuf": "google.protobuf", "pyyaml": "yaml"}
# None in sys.modules makes an import fail as if the package were not installed.
IMPORT_WITHOUT = "import sys; sys.modules.update(dict.fromkeys(sys.argv[1:])); import paddle"


def needed_by(release: str) -> list[str]:
    return [
        entry.id
        for entry in MATRIX.dependencies
        if versions.fit(release, entry.releases) is versions.Fit.YES
    ]


def module_of(package: str) -> str:
    return MODULES.get(package, package.replace("-", "_"))


def import_without(release: str, packages: Iterable[str]) -> subprocess.CompletedProcess[str]:
    python = RELEASES[release]() / "bin/python"
    argv = [str(python), "-E", "-c", IMPORT_WITHOUT, *map(module_of, packages)]
    return subprocess.run(argv, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize(
    ("release", "package"), [(release, one) for release in RELEASES for one in needed_by(release)]
)
def test_the_import_fails_without_a_package_whose_range_holds_the_release(
    release: str, package: str
) -> None:
    done = import_without(release, [package])
    assert done.returncode == 1
    assert module_of(package).rpartition(".")[2] in done.stderr


@pytest.mark.parametrize("release", RELEASES)
def test_the_import_works_without_all_the_other_packages(release: str) -> None:
    others = {entry.id for entry in MATRIX.dependencies} - set(needed_by(release))
    done = import_without(release, others)
    assert done.returncode == 0, done.stderr

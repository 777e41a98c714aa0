"""The architecture's boundaries, and the generated files."""

import re
import sys
from pathlib import Path

import pytest

import compatcheck
from scripts.generate import ROOT, generated
from tests.support import run_python

PACKAGE = Path(compatcheck.__file__).parent


@pytest.mark.skipif(sys.platform == "win32", reason="its Rust module does not load under Wine")
def test_imports_point_one_way():
    code = "from importlinter import cli; raise SystemExit(cli.lint_imports(no_cache=True))"
    finished = run_python("-c", code, cwd=ROOT)
    assert finished.returncode == 0, finished.out + finished.err


def test_the_root_holds_only_the_public_modules():
    assert {path.stem for path in PACKAGE.glob("*.py")} == {"__init__", "__main__", "preflight"}


@pytest.mark.parametrize(
    "path", sorted(PACKAGE.glob("*/**/__init__.py")), ids=lambda path: path.parent.name
)
def test_a_folder_says_its_job_in_one_line(path):
    assert re.fullmatch(r'""".+"""\n', path.read_text(encoding="utf-8"))


def test_the_public_names():
    assert compatcheck.__all__ == [
        "IncompatibleEnvironment",
        "__version__",
        "check",
        "explain",
        "require",
    ]
    assert all(hasattr(compatcheck, name) for name in compatcheck.__all__)


@pytest.mark.parametrize("name", generated())
def test_a_generated_file_is_current(name):
    on_disk = (ROOT / name).read_text(encoding="utf-8")
    assert on_disk == generated()[name], "run `python -m scripts.generate`"

"""Each package in the table of modules really gives its module."""

import shlex

import pytest

from compatcheck.matrix.job_entries import ModuleNames
from compatcheck.matrix.modules import requirement_for
from compatcheck.probes.job.modules import Finder
from tests.real import lab
from tests.support import MATRIX

pytestmark = pytest.mark.real


def test_each_module_is_in_its_package():
    entries = MATRIX.entries("module_names", ModuleNames)
    modules = sorted(name for one in entries for name in (*one.same, *one.requirements))
    wanted = sorted({requirement_for(name, MATRIX) for name in modules})
    venv = lab.venv("module-names", "3.13", f"--no-deps --no-compile {shlex.join(wanted)}")
    finder = Finder([str(venv / "lib/python3.13/site-packages")])
    # setuptools serves distutils through a hook, not from a folder of that name.
    assert [name for name in modules if not finder.find(name)] == ["distutils"]

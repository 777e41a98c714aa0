"""A program that was written for 0.1.0 prints today what it printed then."""

from pathlib import Path

from tests.installs import add_dependencies, add_paddle
from tests.support import run_python

PROGRAM = Path(__file__).with_name("0.1.0") / "program.py"


def test_it_runs_unchanged(tmp_path):
    add_paddle(tmp_path, "2.5.2")
    add_dependencies(tmp_path, numpy="2.0.2")
    finished = run_python(PROGRAM, PYTHONPATH=str(tmp_path))
    assert finished.out == PROGRAM.with_suffix(".txt").read_text()
    assert finished.err.count("ERROR [numpy2-wrong-results]") == 1

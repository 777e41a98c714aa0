"""A suite's source is read for the lines that a fault names."""

from types import SimpleNamespace

import pytest

from compatcheck.facts.environment import Environment
from compatcheck.facts.job import Checkout
from compatcheck.matrix.faults import SourceLines
from compatcheck.probes.faulty_lines import find_faulty_lines
from compatcheck.probes.job.packages import Site
from tests.support import MATRIX

LINES = (
    SourceLines("paddleyolo", "ppdet/a.py", ("x = 1\ny = x + 2", "z = 3")),
    SourceLines("paddleyolo", "ppdet/b.py", ("w = 4",)),
)
FAULTY = "x = 1\ny = x + 2\nprint(y)\nz = 3\n"


def find(folder, text, suite="paddleyolo"):
    (folder / "ppdet").mkdir(exist_ok=True)
    (folder / "ppdet/a.py").write_bytes(text.encode())
    matrix = SimpleNamespace(suites=MATRIX.suites, faults=[SimpleNamespace(id="bug", lines=LINES)])
    environment = Environment(checkout=suite and Checkout(suite, path=str(folder)))
    return find_faulty_lines(environment, Site(SimpleNamespace(path=(str(folder),))), matrix)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FAULTY, True),
        ("\tx=1  # 一\r\n\r\n# two\r\n\ty = x+2\r\nz = 3", True),
        (FAULTY.replace("z", "# z"), False),
        (FAULTY.replace("+ 2", "+ 2 .real"), False),
        (FAULTY.replace("\ny =", "\nx = int(x)\ny ="), False),
    ],
    ids=["as published", "saved again", "commented out", "changed", "a line added"],
)
def test_only_the_code_itself_counts(tmp_path, text, expected):
    assert find(tmp_path, text) == {"bug": expected}


def test_an_installed_suite_is_read_and_an_absent_one_is_unknown(tmp_path):
    assert find(tmp_path, FAULTY, None) == find(tmp_path, FAULTY, "paddleseg") == {}
    (tmp_path / "paddledet-2.6.0.dist-info").mkdir()
    assert find(tmp_path, FAULTY, None) == {"bug": True}

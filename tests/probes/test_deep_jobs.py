"""How --deep takes a script or a suite through its stages, with toy packages.

tests/real/test_deep.py has the jobs meet real suites.
"""

import os
import sys
from types import SimpleNamespace

import pytest

from compatcheck.base.errors import InputError
from compatcheck.facts.job import Checkout
from compatcheck.probes.deep.child import Limits
from compatcheck.probes.deep.jobs import Job, run_job, script_job, suite_jobs
from compatcheck.probes.host import Host

NOTE_IMPORT = "import os\nopen(os.environ['ORDER'], 'a').write(__name__ + ' ')\n"
TOY_PADDLE = NOTE_IMPORT + "to_tensor = disable_static = set_device = seed = lambda *a: None\n"
TOY_NUMPY = "from unittest.mock import MagicMock\nrandom = MagicMock()\n"
TOY_NUMPY += "full = lambda *a: MagicMock(tobytes=bytes)\n"
WORKSPACE = "global_config = {'PPYOLOEHead': {}}\nload_config = lambda path: {}\n"
ENGINE = """
class Trainer:
    def __init__(self, config, mode): pass
    def train(self): {train}
    def evaluate(self): pass
    def export(self, folder): open("written-where-it-runs", "w").close()
"""


@pytest.fixture
def run(tmp_path):
    """Writes the files, and returns the trials. `run.order()` lists the modules imported."""

    def run(job, files, progress=lambda step: None, **limits):
        for name, text in files.items():
            path = tmp_path / "work" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        variables = {**os.environ, "ORDER": str(tmp_path / "order")}
        host = Host.here()._replace(folder=tmp_path / "work", variables=variables)
        job = job._replace(path=job.path and str(tmp_path / "work" / job.path))
        python = SimpleNamespace(executable=sys.executable)
        return [one for _, one in run_job(host, python, job, "cpu", progress, Limits(**limits))]

    run.order = lambda: (tmp_path / "order").read_text().split()
    return run


def script(run, text, **files):
    files = {f"{name}.py": code for name, code in files.items()}
    (trial,) = run(Job("script", "train.py", ("script",)), {"train.py": text, **files})
    return trial


def test_a_script_has_its_imports_run_in_order_and_nothing_else(run, tmp_path):
    text = """
import b
open("body-ran", "w")
made = open("body-ran", "w")
from a import os
def later():
    import absent
if __name__ == "__main__":
    import absent
else:
    import c
if open("body-ran", "w"):
    import absent
"""
    trial = script(run, text, a=NOTE_IMPORT, b=NOTE_IMPORT, c=NOTE_IMPORT)
    assert trial == ("script", "cpu", "passed", "", "train.py", "")
    assert run.order() == ["b", "a", "c"]
    assert sorted(os.listdir(tmp_path / "work")) == ["a.py", "b.py", "c.py", "train.py"]


@pytest.mark.parametrize(
    "lines",
    [
        "top = os.path.join(os.path.dirname(__file__), *['lib'])\nsys.path.insert(0, top)",
        "from pathlib import Path\nTOP = Path(__file__).resolve().parents[0] / 'lib'\n"
        "if str(TOP) not in sys.path:\n    sys.path.append(str(TOP))",
        "sys.path += ['lib']\nsys.path.append(never_set)",
    ],
)
def test_a_script_may_prepare_its_path_and_variables(run, lines):
    text = f"import os, sys\nos.environ['MODE'] = '1'\n{lines}\nimport mine"
    assert script(run, text, **{"lib/mine": "import os; os.environ['MODE']"}).outcome == "passed"


@pytest.mark.parametrize(
    ("handler", "outcome"),
    [
        ("except ImportError:\n    absent = None", "passed"),
        ("except:\n    import json", "passed"),
        ("except ImportError:\n    import absent_too", "raised"),
        ("except ImportError:\n    print('install it')\n    raise", "raised"),
        ("except ImportError:\n    sys.exit(1)", "raised"),
        ("except KeyError:\n    pass", "raised"),
        ("finally:\n    pass", "raised"),
    ],
)
def test_an_import_that_the_script_can_do_without_is_no_failure(run, handler, outcome):
    assert script(run, f"try:\n    import absent\n{handler}\n").outcome == outcome


def test_a_failure_keeps_the_traceback_that_the_script_would_print(run):
    trial = script(run, "import os\nimport helper\n", helper="print('hello')\nimport absent")
    assert trial.detail == "ModuleNotFoundError: No module named 'absent'"
    assert trial.output.startswith("hello\nTraceback")
    files = [line for line in trial.output.splitlines() if line.startswith("  File")]
    assert [line.rpartition(os.sep)[2] for line in files] == [
        'train.py", line 2, in <module>',
        'helper.py", line 2, in <module>',
    ]


@pytest.mark.parametrize(
    "text", [b"\xef\xbb\xbfimport a\r\n", "# coding: gbk\n# 训练\nimport a\n".encode("gbk")]
)
def test_a_script_is_read_as_python_reads_it(run, text):
    assert script(run, text, a=NOTE_IMPORT).outcome == "passed"
    assert run.order() == ["a"]


def test_a_syntax_error_fails(run):
    assert script(run, "import (").detail.startswith("SyntaxError")


@pytest.mark.parametrize(("name", "words"), [("absent.py", "absent.py"), ("a.ipynb", ".py file")])
def test_what_is_no_script_is_refused(tmp_path, name, words):
    (tmp_path / "a.ipynb").write_text("{}")
    with pytest.raises(InputError, match=words):
        script_job(str(tmp_path / name))


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("raise RuntimeError('no font')", ("needs-network", "fonts.invalid")),
        ("pass", ("passed", "")),
        ("pass\nraise KeyError(1)", ("raised", "KeyError: 1")),
    ],
)
def test_the_network_is_refused_and_blamed_only_if_it_is_the_cause(run, handler, expected):
    code = f"""import socket
try:
    socket.getaddrinfo("fonts.invalid", 80)
except OSError:
    {handler}"""
    assert script(run, "import suite", suite=code)[2:4] == expected


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals")
def test_a_crash_shows_its_python_line(run):
    crash = "import os\nos.abort()"
    trial = script(run, "import paddle\nimport native", paddle="", native=crash)
    assert (trial.outcome, trial.detail[:7]) == ("crashed", "SIGABRT")
    assert 'native.py", line 2' in trial.output


def checkout(train="pass", first="import paddle"):
    return {
        "paddle.py": TOY_PADDLE,
        "numpy.py": TOY_NUMPY,
        "cv2.py": NOTE_IMPORT,
        "ppdet/__init__.py": "",
        "ppdet/core/__init__.py": "",
        "ppdet/core/workspace.py": WORKSPACE,
        "ppdet/engine.py": ENGINE.format(train=train),
        "tools/train.py": f"{first}\nimport ppdet.engine\nraise SystemExit",
        "tools/eval.py": "import os, paddle, cv2",
        "tools/export_model.py": "import paddle",
    }


def outcomes(trials):
    return {trial.name: trial.outcome for trial in trials}


PASSED = dict.fromkeys(["suite-import", "train", "evaluate", "export"], "passed")


def test_a_checkout_goes_through_its_stages_in_one_process(run, tmp_path):
    steps, files = [], checkout()
    assert outcomes(run(Job("paddleyolo", "."), files, steps.append)) == PASSED  # nothing to infer
    assert steps == [f"{name} paddleyolo" for name in (*PASSED, "infer")]
    assert run.order() == ["paddle", "cv2"]
    assert len([path for path in (tmp_path / "work").rglob("*") if path.is_file()]) == len(files)


def test_a_tool_that_imports_in_another_order_gets_a_new_process(run):
    assert outcomes(run(Job("paddleyolo", "."), checkout(first="import cv2, paddle"))) == PASSED
    assert run.order() == ["cv2", "paddle", "paddle", "cv2"]


@pytest.mark.parametrize(
    ("train", "outcome"),
    [("raise TypeError('in the suite')", "raised"), ("__import__('os')._exit(3)", "crashed")],
)
def test_a_failed_stage_loses_no_other(run, train, outcome):
    assert outcomes(run(Job("paddleyolo", "."), checkout(train))) == {**PASSED, "train": outcome}


def test_a_release_with_another_interface_is_not_blamed(run):
    files = checkout()
    files["ppdet/engine.py"] = files["ppdet/engine.py"].replace("def train", "def fit")
    assert list(outcomes(run(Job("paddleyolo", "."), files))) == [
        "suite-import",
        "evaluate",
        "export",
    ]


def test_a_failed_import_is_the_only_result(run):
    files = {"paddle.py": TOY_PADDLE, "paddleocr.py": ""}
    (trial,) = run(Job("paddleocr"), files)
    assert (trial.name, trial.outcome, trial.subject) == ("suite-import", "raised", "paddleocr")
    assert "cannot import name 'PaddleOCR'" in trial.detail


@pytest.mark.parametrize(
    ("here", "workload", "recognised", "expected"),
    [
        (Checkout(), None, (), [Job("paddleocr"), Job("paddleslim")]),
        (Checkout(), "paddlex", (), [Job("paddlex")]),
        (Checkout(), "paddlenlp", (), []),
        (
            Checkout(),
            None,
            ("paddleyolo",),
            [Job(one) for one in ("paddleyolo", "paddleocr", "paddleslim")],
        ),
        (Checkout("paddleseg", path="/src"), None, (), [Job("paddleseg", "/src")]),
        (Checkout("paddleseg", path="/src"), "paddleocr", (), [Job("paddleocr")]),
        (Checkout("from-a-site", path="/src"), None, (), []),
        (Checkout(), "from-a-site", (), []),
    ],
)
def test_which_suites_are_tried(tmp_path, here, workload, recognised, expected):
    needs = {
        "paddleocr": ["paddlex[ocr]>=3", "visualdl (>=2)", 'paddleslim; extra == "all"'],
        **{name: [] for name in ("paddlex", "visualdl", "paddleslim", "paddledet", "from_a_site")},
    }
    for name, lines in needs.items():
        (tmp_path / f"{name}-1.dist-info").mkdir()
        text = "".join(f"Requires-Dist: {line}\n" for line in lines)
        (tmp_path / f"{name}-1.dist-info/METADATA").write_text(text)
    python = SimpleNamespace(path=(str(tmp_path),))
    assert suite_jobs(python, here, workload, recognised) == expected


def test_a_release_without_the_module_of_a_stage_is_not_blamed(run):
    files = checkout()
    del files["ppdet/core/workspace.py"]
    assert outcomes(run(Job("paddleyolo", "."), files)) == {"suite-import": "passed"}

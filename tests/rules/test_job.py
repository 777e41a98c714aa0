"""The findings and cures for what a job imports."""

import pytest

from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode
from compatcheck.matrix.entries import Cure
from compatcheck.rules.engine import judge
from compatcheck.rules.job import imports
from compatcheck.rules.steps import Rename, Supply
from compatcheck.situation.intent import Intent
from compatcheck.situation.pythons import fresh_venv, has_wheel, pythons_for
from compatcheck.situation.situating import situate
from tests.support import LINUX, MATRIX

PACKAGES = {"paddleseg": "2.9.0", "numpy": "1.26.4"}


def flaw(kind, module, package=None, version=None, **facts):
    versions = {"paddleseg": "2.9.0", **({package: version} if package else {})}
    return {
        "kind": kind,
        "module": module,
        "reach": "import",
        "program": "paddleseg",
        "importer": "paddleseg",
        "place": "paddleseg/a.py:3",
        "package": package,
        **facts,
        "versions": {**versions, **facts.get("versions", {})},
    }


def problems(*flaws, packages=(), requirements=(), python="3.11.7", workload=None):
    seen = {
        name: one for flaw in flaws for name, one in flaw["versions"].items() if name != "paddle"
    }
    machine = {
        "os": LINUX,
        "python": {"version": python},
        "paddle": {"version": "3.2.2", "device": "cpu"},
        "packages": {**PACKAGES, **seen, **dict(packages)},
        "requirements": dict(requirements),
        "job": {"flaws": list(flaws)},
    }
    judgement = judge(situate(decode(Environment, machine), Intent(None, workload), MATRIX))
    assert [why for _, why in judgement.skipped if why.en.startswith("the rule")] == []
    return {one.rule.id: one.problem for one in judgement.raised}


SKLEARN = flaw("missing", "sklearn", "scikit-learn")
PANDAS = flaw("numpy-abi", "pandas", "pandas", "1.5.3", versions={"numpy": "2.2.6"})
PKG_RESOURCES = flaw("missing", "pkg_resources", "setuptools", "84.0.0")


@pytest.mark.parametrize(
    ("one", "name", "message", "cure"),
    [
        (
            SKLEARN,
            "import-missing",
            "scikit-learn is not installed",
            Cure(install=("scikit-learn",)),
        ),
        (
            PKG_RESOURCES,
            "import-missing",
            "setuptools 84.0.0 does not have it",
            Cure(install=("setuptools<82",)),
        ),
        (flaw("missing", "imp"), "import-missing", "this Python does not have it", Cure()),
        (
            flaw("lacking", "paddle.fluid", "paddle", "3.2.2"),
            "imported-name-missing",
            "Paddle 3.2.2 does not have it",
            Cure(paddle="<2.6"),
        ),
        (
            flaw("lacking", "aistudio_sdk.hub:download", "aistudio-sdk", "0.3.9"),
            "imported-name-missing",
            "aistudio-sdk 0.3.9 does not have it",
            Cure(install=("aistudio-sdk<0.3",)),
        ),
        (
            flaw("lacking", "lib:x", "lib", "1"),
            "imported-name-missing",
            "lib 1 does not have it",
            Cure(),
        ),
        (
            PANDAS,
            "built-for-numpy-1",
            "pandas 1.5.3 was built for NumPy 1 and cannot load with NumPy 2.2.6",
            Cure(install=("numpy<2",)),
        ),
    ],
)
def test_each_flaw_names_its_culprit_and_its_cure(one, name, message, cure):
    problem = problems(one)[name]
    asked = one["module"].replace(":", ".")
    assert (
        problem.message.en == f"paddleseg 2.9.0 imports {asked} (paddleseg/a.py:3), but {message}."
    )
    assert (problem.severity, problem.cure) == ("error", cure)
    assert problem.evidence == {"imports": [f"paddleseg/a.py:3: {one['module']}"]}
    assert "packages.paddleseg" in problem.facts


def test_a_passed_import_trial_cannot_clear_removed_files():
    assert imports.import_missing.breaks == "suite-import"
    assert imports.package_files_removed.breaks is None


def test_a_module_with_no_known_package_gets_other_advice():
    assert problems(SKLEARN)["import-missing"].advice.en == "Install what is missing."
    assert "older Python" in problems(SKLEARN, flaw("missing", "imp"))["import-missing"].advice.en


@pytest.mark.parametrize(
    ("facts", "start"),
    [
        ({"importer": None}, "paddleseg/a.py:3 imports sklearn, but"),
        ({"place": None}, "paddleseg requires sklearn, but"),
        ({"place": None, "importer": None}, "The job imports sklearn, but"),
        ({"place": None, "importer": None, "reach": "unknown"}, "Your own code may import sklearn"),
    ],
)
def test_who_asks_for_it(facts, start):
    assert problems({**SKLEARN, **facts})["import-missing"].message.en.startswith(start)


@pytest.mark.parametrize(("count", "end"), [(4, "does not have it."), (5, "There are 1 more.")])
def test_a_long_list_is_cut(count, end):
    message = problems(*(flaw("missing", f"m{one}") for one in range(count)))[
        "import-missing"
    ].message
    assert message.en.endswith(end) and message.en.count("imports") == 4


@pytest.mark.parametrize(("folder", "name"), [("/job/", "yaml.py"), ("C:\\job\\", "yaml")])
def test_a_hiding_file_is_renamed(folder, name):
    problem = problems(flaw("hidden", "yaml.part:load", file=folder + name))["import-hidden"]
    assert f"imports yaml (paddleseg/a.py:3), but Python finds {name} in" in problem.message.en
    assert problem.steps == (Rename(folder + name, f"{folder}my_{name}"),)


def test_of_packages_that_lost_one_folder_the_fullest_is_installed_again():
    names = ("opencv-contrib-python", "opencv-python")
    flaws = [flaw("removed", "cv2", name, "4.11.0.86", file="cv2/__init__.py") for name in names]
    problem = problems(*flaws)["package-files-removed"]
    assert (
        "opencv-python 4.11.0.86 has lost its files, such as cv2/__init__.py" in problem.message.en
    )
    assert problem.steps == (Supply(("opencv-contrib-python==4.11.0.86",), again=True),)


@pytest.mark.parametrize(
    ("facts", "workload", "severity"),
    [
        ({"reach": "later"}, None, "warning"),
        ({"reach": "unknown"}, None, "info"),
        ({}, "paddleocr", None),
        ({"program": "paddle", "importer": None}, "paddleocr", "error"),
        ({"importer": "paddlex"}, "paddlex", "error"),
        ({"importer": "lib"}, None, "error"),
        ({"program": "paddleslim", "importer": "paddleslim"}, None, "warning"),
        ({"program": "paddle2onnx", "importer": "paddle2onnx"}, None, "warning"),
        ({"program": "paddleslim", "importer": "paddleslim", "reach": "unknown"}, None, "info"),
    ],
)
def test_how_much_a_flaw_matters_to_this_job(facts, workload, severity):
    problem = problems({**SKLEARN, **facts}, workload=workload).get("import-missing")
    assert (problem and problem.severity) == severity


def test_a_tool_is_the_job_where_there_is_no_suite():
    alone = {**SKLEARN, "program": "paddleslim", "importer": "paddleslim", "versions": {}}
    assert problems(alone, packages={"paddleseg": None})["import-missing"].severity == "error"


def test_a_note_is_left_out_beside_an_error():
    note = flaw("missing", "six", "six", reach="unknown")
    later = flaw("missing", "tqdm", "tqdm", reach="later")
    problem = problems(note, later, SKLEARN)["import-missing"]
    assert (problem.severity, problem.cure.install) == ("error", ("scikit-learn", "tqdm"))


def test_a_flaw_is_gone_once_one_of_its_packages_has_changed():
    assert "import-missing" not in problems(SKLEARN, packages={"scikit-learn": "1.7.2"})
    assert "import-missing" not in problems(SKLEARN, packages={"paddleseg": "2.10.0"})
    assert "imported-name-missing" not in problems(flaw("lacking", "paddle.x", "paddle", "2.6.2"))


def test_requirements_that_were_never_installed_are_installed_together():
    declared = {"paddleseg": ["opencv-python<=4.6.0", "numpy<1.24", "tqdm", "pillow"], "lib": ["x"]}
    absent = {"tqdm": None, "x": None, "pillow": "9.5.0"}
    cv2 = flaw("missing", "cv2", "opencv-python")
    cure = problems(cv2, packages=absent, requirements=declared)["import-missing"].cure
    assert cure.install == ("opencv-python<=4.6.0", "tqdm", "numpy<1.24")
    cure = problems(SKLEARN, packages=absent, requirements=declared)["import-missing"].cure
    assert cure.install == ("scikit-learn",)


@pytest.mark.parametrize(
    ("requirements", "python", "pins"),
    [
        ({"lib": ["numpy>=1.22,<2.4"]}, "3.11.7", ("numpy<2",)),
        ({}, "3.13.0", ("pandas>1.5.3",)),
        ({"scipy": ["numpy>=2.0.0"]}, "3.12.1", ("pandas>1.5.3",)),
        (
            {"scipy": ["numpy>=2.0.0"], "paddleseg": ["pandas<2", "numpy>=2"]},
            "3.12.1",
            ("numpy<2", "scipy<1.18.1"),
        ),
    ],
)
def test_numpy_goes_down_or_the_old_module_goes_up(requirements, python, pins):
    found = problems(PANDAS, packages={"scipy": "1.18.1"}, requirements=requirements, python=python)
    assert found["built-for-numpy-1"].cure.install == pins


@pytest.mark.parametrize(
    ("numpy", "requirements", "pins"),
    [
        ("1.23.5", {"scipy": ["numpy>=1.26"], "lib": ["numpy>=1.20"]}, ("numpy>=1.26,>=1.20,<2",)),
        ("2.0.2", {"scipy": ["numpy>=2.1"]}, ("numpy>=2.1",)),
        ("1.26.4", {"scipy": ["numpy>=2"], "lib": ["numpy>=1"]}, ("scipy<1.18.1", "numpy==1.26.4")),
        ("1.26.4", {"paddleseg": ["numpy>=2"]}, ()),
        ("1.26.4", {"paddlepaddle": ["numpy>=2"]}, ()),
    ],
)
def test_a_dependency_goes_up_or_its_user_goes_down(numpy, requirements, pins):
    old = flaw("too-old", "numpy", "numpy", numpy, importer="scipy", versions={"scipy": "1.18.1"})
    assert problems(old, requirements=requirements)["dependency-too-old"].cure.install == pins


def test_a_missing_name_and_the_unmet_floor_behind_it_are_one_finding():
    old = flaw("too-old", "pydantic", "pydantic", "1.10.0")
    declared = {"paddleseg": ["pydantic>=2"]}
    alone = problems(old, requirements=declared)["dependency-too-old"]
    assert alone.message.en.startswith("paddleseg 2.9.0 needs pydantic>=2 and tests this when")
    name = flaw("lacking", "pydantic:x", "pydantic", "1.10.0")
    both = problems(old, name, requirements=declared)
    assert both["imported-name-missing"].cure.install == ("pydantic>=2",)
    assert "dependency-too-old" not in both


@pytest.mark.parametrize(("reach", "severity"), [("import", "error"), ("later", "warning")])
def test_a_known_fault_stands_for_its_flaw_and_gains_its_certainty(reach, severity):
    cv2 = flaw(
        "numpy-abi", "cv2", "opencv-python", "4.6.0.66", versions={"numpy": "2.2.6"}, reach=reach
    )
    found = problems(cv2)
    assert found["opencv-built-for-numpy-1"].severity == severity
    assert "built-for-numpy-1" not in found
    assert "pandas" in problems(cv2, PANDAS)["built-for-numpy-1"].message.en


def test_a_known_fault_stands_only_for_what_its_cure_fixes():
    assert "import-missing" not in problems(flaw("missing", "setuptools", "setuptools"))
    found = problems(flaw("missing", "pkg_resources", "setuptools"))
    assert found["import-missing"].cure.install == ("setuptools<82",)
    assert "import-missing" not in problems(PKG_RESOURCES, packages={"paddledet": "2.6.0"})


def test_a_known_fault_of_paddle_and_a_tool():
    fluid = flaw("lacking", "paddle.fluid", "paddle", "3.2.2")
    assert "imported-name-missing" in problems(fluid, packages={"paddleslim": "2.4.1"})
    fluid["versions"]["paddleslim"] = "2.4.1"
    assert "imported-name-missing" not in problems(fluid)


def test_a_known_fault_of_the_importer_stands_for_a_module_that_no_package_gives():
    versions = {"albucore": "0.2.20", "albumentations": "1.4.15"}
    torch = flaw("missing", "torch", importer="albucore", versions=versions)
    assert "import-missing" not in problems(torch)
    assert "import-missing" in problems({**torch, "importer": "paddleseg"})


@pytest.mark.parametrize(
    ("python", "absent", "severity"),
    [("3.12.1", ["a", "b"], "error"), ("3.12.1", ["a"], "info"), ("3.11.7", ["a", "b"], None)],
)
def test_a_pin_that_this_python_cannot_install(python, absent, severity):
    found = problems(
        SKLEARN,
        packages={"a": "1", "b": "1", "c": "1", **dict.fromkeys(absent)},
        requirements={"paddleseg": ["numpy<1.24", "a", "b", "c"], "lib": ["scipy<1", "a"]},
        python=python,
    )
    problem = found.get("pin-needs-older-python")
    assert (problem and problem.severity) == severity
    assert ("import-missing" in found) == (severity != "error")
    if problem:
        assert (
            "PaddleSeg requires numpy<1.24, which has no wheel for Python 3.12."
            in problem.message.en
        )
        assert "with Python 3.11" in problem.advice.en


@pytest.mark.parametrize(
    ("pin", "python", "installable"),
    [
        ("numpy<1.26", "3.12.1", False),
        ("numpy<=1.26.0", "3.12.1", True),
        ("numpy==1.24.4", "3.12.1", False),
        ("numpy==1.26.*", "3.12.1", True),
        ("numpy==2.2.6", "3.12.1", True),
        ("numpy>=1.20,!=1.26.0", "3.12.1", True),
        ("numpy<2", "3.14.0", False),
        ("numpy<1.17", "3.6.15", True),
        ("unknown<1", "3.12.1", True),
    ],
)
def test_which_pins_have_wheels(pin, python, installable):
    assert has_wheel(pin, python, MATRIX) is installable


def test_pythons_and_their_new_venvs():
    assert pythons_for(["numpy<2", "pandas==1.5.3"], MATRIX) == ["3.11", "3.10", "3.9", "3.8"]
    assert fresh_venv("3.11.7", MATRIX)["setuptools"]
    assert fresh_venv("3.12.1", MATRIX)["setuptools"] is None


def test_a_known_fault_never_stands_for_a_hiding_file():
    hidden = flaw("hidden", "setuptools:setup", "setuptools", file="/job/setuptools.py")
    assert {"setuptools-missing", "import-hidden"} <= {*problems(hidden)}


def test_a_rule_that_breaks_paddles_import_stands_for_its_flaw():
    found = problems(flaw("missing", "httpx", "httpx"))
    assert "dependency-missing" in found and "import-missing" not in found


def test_only_the_requirements_that_do_harm_are_shown_and_cured():
    declared = {"paddleocr": ["paddlex>=3.7", "tqdm<4"]}
    packages = {"paddlex": "3.6.0", "tqdm": "4.66.0"}
    problem = problems(packages=packages, requirements=declared)["requirement-unmet"]
    assert (problem.severity, problem.cure.install) == ("warning", ("paddlex>=3.7",))
    assert problem.advice.en == "Install what is declared."
    assert problem.evidence == {"packages.paddlex": "3.6.0"}


@pytest.mark.parametrize(
    ("facts", "skipped"),
    [
        ({"packages": {"numpy": "2.2.6"}, "requirements": {"paddlepaddle": ["numpy"]}}, set()),
        (
            {"packages": {"numpy": "2.2.6"}, "requirements": {"paddlepaddle": ["numpy", "httpx"]}},
            {"dependency-missing"},
        ),
        ({"requirements": {"paddlepaddle": ["unheard-of"]}}, {"dependency-missing"}),
        ({}, {"dependency-missing", "requirement-unmet"}),
        ({"paddle": None}, set()),
    ],
)
def test_requirements_are_judged_only_from_known_facts(facts, skipped):
    machine = decode(Environment, {"paddle": {"version": "3.2.2"}, **facts})
    names = {name for name, _ in judge(situate(machine, Intent(), MATRIX)).skipped}
    assert names & {"dependency-missing", "requirement-unmet"} == skipped


def test_paddle_needs_only_what_its_own_release_imports():
    assert "dependency-missing" not in problems(packages={"six": None})


def test_one_unmet_requirement_is_a_cause_that_a_known_fault_can_share():
    packages = {"a": "1.0", "b": None}
    one = problems(packages=packages, requirements={"lib": ["a>=2"]})["requirement-unmet"]
    two = problems(packages=packages, requirements={"lib": ["a>=2", "b"]})["requirement-unmet"]
    assert (one.cause, two.cause) == ("lib needs a", None)
    assert two.message.en.endswith("lib: a>=2 (1.0); lib: b (-).")

"""What `explain` concludes with every signature switched off. jobs/ holds logs of real runs."""

from pathlib import Path

import pytest

from compatcheck.matrix.loading import Matrix
from tests.logs import explained, ids

JOBS = Path(__file__).with_name("jobs")
SITE = "/env/site-packages/"


class WithoutSignatures(Matrix):
    signatures = property(lambda self: self.reasons)


BARE = WithoutSignatures()


def traceback(*lines):
    frames = ((*one.split("@"), "<module>") for one in lines[:-1])
    text = "".join(f'  File "{path}", line 9, in {function}\n' for path, function, *_ in frames)
    return f"Traceback (most recent call last):\n{text}{lines[-1]}\n"


def first(log, machine=None):
    return explained(log, machine, matrix=BARE).diagnoses[0].finding


def said(log, machine=None):
    finding = first(log, machine)
    return f"{finding.id}: {finding.message} {finding.fix.text}"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("aistudio-sdk", ["paddlenlp needs aistudio_sdk.hub.download", "aistudio-sdk<0.3"]),
        ("imgaug-numpy", ["imgaug needs numpy.sctypes", "numpy<2"]),
        ("no-pkg-resources", ["ppdet imports pkg_resources", "setuptools<82"]),
        ("no-requests", ["paddleslim imports requests", "Install requests."]),
        ("no-setuptools", ["paddlepaddle imports setuptools", "Install setuptools."]),
        ("no-sklearn", ["paddleseg imports sklearn", "Install scikit-learn."]),
        ("numpy-pin-on-3.12", ["package-predates-python", "numpy==1.23.5"]),
        ("offline-import", ["download", "PingFang-SC-Regular.ttf"]),
        ("opencv-numpy", ["opencv-python failed"]),
        ("paddlenlp-fluid", ["paddlenlp needs paddle.fluid", "paddlepaddle<2.6"]),
        ("paddlenlp-hub-name", ["paddlenlp needs huggingface_hub.", "huggingface-hub<2"]),
        ("paddleslim-fluid", ["paddleslim needs paddle.fluid", "paddlepaddle<2.6"]),
        ("paddleyolo-train", ["suite-predates-paddle", "ppdet"]),
        ("pandas-numpy", ["pandas failed"]),
        ("protobuf", ["protobuf failed while paddlepaddle imported it"]),
        ("stray-paddleocr", ["/work/paddleocr.py", "Rename paddleocr.py"]),
        ("stray-queue", ["/work/queue.py", "Rename queue.py"]),
    ],
)
def test_reasoning_alone_names_the_package_or_file(name, words):
    answer = said((JOBS / f"{name}.log").read_text(encoding="utf-8"))
    assert [word for word in words if word not in answer] == []


@pytest.mark.parametrize(
    ("error", "installed", "kind", "pin"),
    [
        ("module 'numpy' has no attribute 'int'", "numpy 1.26.4", "name-removed", "numpy<1.24"),
        ("'FreeTypeFont' object has no attribute 'getsize'", "", "name-removed", "pillow<10"),
        ("No module named 'langchain.docstore'", "", "name-removed", "langchain<1"),
        (
            "cannot import name 'PaddleOCRVL' from 'paddleocr'",
            "paddleocr 3.2.0",
            "name-not-yet-there",
            "paddleocr>=3.3.3",
        ),
        (
            "hf_hub_download() got an unexpected keyword argument 'force_filename'",
            "huggingface-hub 1.1.0",
            "name-removed",
            "huggingface-hub<1",
        ),
        (
            "PaddlePredictorOption.__init__() takes 1 positional argument but 2 were given",
            "",
            "name-removed",
            "paddlex<3.2",
        ),
    ],
)
def test_the_index_gives_the_releases_and_the_command(error, installed, kind, pin):
    finding = first(f"Error: {error}", {"packages": dict([installed.split()] if installed else [])})
    assert finding.id == kind
    assert pin in finding.fix.text and pin in finding.fix.commands[0]


def test_a_method_of_paddles_native_core_is_in_the_index():
    error = (
        "'paddle.base.libpaddle.AnalysisConfig' object has no attribute 'set_optimization_level'"
    )
    answer = said(f"AttributeError: {error}", {"paddle": {"version": "2.6.2"}})
    assert "(2.6.2 is installed). Install paddlepaddle>=3.0.0." in answer


def test_a_common_class_name_needs_a_sign_of_its_package():
    error = "AttributeError: 'Image' object has no attribute 'has_transparency_data'"
    assert ids(explained(error, matrix=BARE)) == []
    assert "pillow>=10.1.0" in said(error, {"packages": {"pillow": "9.5.0"}})


def test_a_release_that_has_the_name_is_not_suggested_again():
    finding = first("module 'numpy' has no attribute 'int'", {"packages": {"numpy": "1.22.0"}})
    assert (finding.id, finding.fix.commands) == ("package-incomplete", ())


@pytest.mark.parametrize(
    ("module", "packages", "kind", "commands"),
    [
        ("skimage", {}, "module-missing", ("python -m pip install scikit-image",)),
        (
            "skimage",
            {"scikit-image": None},
            "module-missing",
            ("python -m pip install scikit-image",),
        ),
        ("skimage", {"scikit-image": "0.22.0"}, "module-out-of-reach", ()),
        ("pkg_resources", {"setuptools": "80.9.0"}, "module-out-of-reach", ()),
        ("google", {}, "module-missing", ("python -m pip install protobuf",)),
        ("evil_package", {}, "module-unknown", ()),
        ("requests.evil", {}, "packages-do-not-match", ()),
    ],
)
def test_a_command_never_installs_a_name_from_the_log(module, packages, kind, commands):
    finding = first(f"ModuleNotFoundError: No module named '{module}'", {"packages": packages})
    assert (finding.id, finding.fix.commands) == (kind, commands)


@pytest.mark.parametrize(
    ("frames", "error", "kind"),
    [
        (
            ["/work/paddle.py"],
            "AttributeError: partially initialized module 'paddle' has",
            "stray-file",
        ),
        (
            ["/work/mine.py"],
            "AttributeError: partially initialized module 'mine' has",
            "own-script-error",
        ),
        (["/work/job.py", SITE + "paddle/a.py", "/work/random.py"], "KeyError: 1", "stray-file"),
        (
            ["/work/job.py", SITE + "paddle/a.py@run", "/work/b.py"],
            "TypeError: x",
            "own-script-error",
        ),
        (["/work/job.py", SITE + "paddle/a.py", "/opt/b.py"], "TypeError: x", "own-script-error"),
        (["job.py", SITE + "paddlex/a.py@f"], "NameError: name 'x'", "bug-in-package"),
        (["job.py", "/work/ppdet/data/a.py@f"], "NameError: name 'x'", None),
        (
            ["job.py", SITE + "paddlex/a.py@f"],
            "TypeError: f() is not callable",
            "call-between-packages",
        ),
        (["job.py", SITE + "paddlex/a.py@f"], "TypeError: 'NoneType' object is not callable", None),
        (["job.py", SITE + "paddle/a.py@f"], "TypeError: (InvalidType) Type promotion only", None),
        (["tools/train.py"], "TypeError: x", None),
        (
            ["job.py", SITE + "paddlex/a.py@f"],
            "NameError: name 'cv2' is not defined",
            "module-missing",
        ),
        (
            ["job.py", SITE + "paddlex/a.py@f"],
            "NameError: name 'rich' is not defined",
            "bug-in-package",
        ),
        (["job.py"], "NameError: name 'cv2' is not defined", None),
        (["job.py", SITE + "paddlex/__main__.py"], "KeyError: 1", None),
        (["job.py", SITE + "paddlex/utils/a.py"], "KeyError: 1", "failed-during-import"),
        (
            ["main.py", "paddlex/utils/a.py"],
            "ImportError: No module named 'six'",
            "frozen-without-module",
        ),
        (["main.py", "/work/utils/a.py"], "ImportError: No module named 'six'", "module-missing"),
        (["tools/train.py"], "ImportError: No module named 'six'", "module-missing"),
        (["main.py", "utils/a.py@f"], "FileNotFoundError: No such file: 'a.jpg'", None),
    ],
)
def test_the_frames_decide(frames, error, kind):
    assert ids(explained(traceback(*frames, error), matrix=BARE))[:1] == ([kind] if kind else [])


NO_PADDLE = "ERROR: Could not find a version that satisfies the requirement paddlepaddle==2.4.2"


@pytest.mark.parametrize(
    ("log", "python", "words"),
    [
        (f"{NO_PADDLE} (from versions: none)", "3.12", "to 3.10. Make an environment with"),
        (f"{NO_PADDLE} (from versions: 2.6.2)", "3.12", "python-has-no-wheel"),
        (f"{NO_PADDLE} (from versions: none)", "3.9", "no-wheel-for-python"),
        (f"{NO_PADDLE} (from versions: 1.8.5, 2.6.2)", "3.9", "It offers 1.8.5, 2.6.2."),
        (
            "Collecting numpy==1.26.4 (from paddlex)\n Using cached numpy-1.26.4.tar.gz\n"
            "error: subprocess-exited-with-error",
            "3.13",
            "package-build-failed: The installer found no wheel of numpy==1.26.4 for",
        ),
        ("error: subprocess-exited-with-error", "3.9", "no wheel of a package for"),
        (
            "No solution found when resolving:\n Because faiss-cpu==1.7.1 has no wheels",
            "3.12",
            "The index has no release of faiss-cpu==1.7.1 for",
        ),
        (
            "conflicting dependencies.\n paddlex 3.0.0 depends on numpy==1.26.4\n"
            " scipy 1.17.0 depends on numpy>=2\nERROR: ResolutionImpossible",
            "3.12",
            "paddlex -> numpy==1.26.4; scipy -> numpy>=2.",
        ),
    ],
)
def test_installers(log, python, words):
    assert words in said(log, {"python": {"version": python}, "os": {"system": "Linux"}})


def test_pips_notes_on_nccl_or_on_strangers_are_no_cause():
    log = (
        "paddlepaddle-gpu 3.0.0 requires nvidia-nccl-cu12==2.25.1, but you have 2.21.5\n"
        "moviepy 1.0.3 requires decorator<5.0, but you have decorator 5.1.1\n"
    )
    assert ids(explained(log)) == []


def test_a_signature_keeps_its_id_and_gains_who_was_hit():
    (diagnosis,) = explained((JOBS / "pandas-numpy.log").read_text(encoding="utf-8")).diagnoses
    assert diagnosis.finding.id == "numpy-2-mismatch"
    assert "pandas failed" in diagnosis.finding.message
    assert "numpy<2" in diagnosis.finding.fix.commands[0]

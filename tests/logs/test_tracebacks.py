"""Tracebacks in the forms that people paste, and the owners of their frames."""

import pytest

from compatcheck.logs.owners import Owner, owner_of
from compatcheck.logs.tracebacks import Frame, failures, last_chain
from tests.logs import MATRIX

HEADER = "Traceback (most recent call last):"
PLAIN = f"""{HEADER}
  File "/work/job.py", line 3, in <module>
    main()
  File "C:\\env\\lib.py", line 7, in load
    raise KeyError(name)
KeyError: 'image'
"""
FRAMES = (Frame("/work/job.py", "<module>"), Frame("C:/env/lib.py", "load"))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n"),
        " ".join(PLAIN.split()),
        "".join(f"2025-05-06 13:56:41 | {line}\n" for line in PLAIN.splitlines()),
        PLAIN.replace("\\", "\\\\").replace('"', '\\"'),
        "KeyError    Traceback (most recent call last)\n/work/job.py in <module>\n----> 3 main()\n"
        "File C:\\env\\lib.py:7, in load(name)\nKeyError: 'image'",
        "[/work/job.py](https://localhost:8080/#) in <module>\nFile C:\\env\\lib.py:7, in load()\n"
        "KeyError: 'image'",
        "KeyError: 'image'\n" + PLAIN.partition("KeyError")[0].partition("\n")[2],
    ],
    ids=["plain", "crlf", "one-line", "prefixed", "in-json", "ipython", "colab", "message-first"],
)
def test_every_form_gives_the_same_failure(text):
    (failure,) = failures(text)
    assert (failure.kind, failure.message, failure.frames) == ("KeyError", "'image'", FRAMES)


def test_source_lines_and_native_names_are_no_exceptions():
    text = "    except ImportError:\n    raise AssertionError\n3 phi::SomeError::what()\n"
    assert failures(text) == []


@pytest.mark.parametrize(
    ("between", "last", "kinds"),
    [
        ("During handling of the above exception", "OSError", ["OSError", "KeyError"]),
        ("The above exception was the direct cause of", "OSError", ["OSError", "KeyError"]),
        ("", "subprocess.CalledProcessError", ["CalledProcessError", "KeyError"]),
        ("", "OSError", ["OSError"]),
        ("Exception ignored in: <function __del__>", "OSError", ["KeyError"]),
    ],
)
def test_the_last_chain(between, last, kinds):
    text = f"{PLAIN}\n{between}\n{PLAIN.replace('KeyError:', last + ':')}"
    assert [one.kind for one in last_chain(failures(text))] == kinds


def test_a_group_is_chained_to_its_member():
    member = "".join(f"    | {line}\n" for line in PLAIN.splitlines())
    text = f"  + Exception Group {HEADER}\n  | ExceptionGroup: tasks (1 sub-exception)\n{member}"
    (failure,) = last_chain(failures(text))
    assert (failure.kind, failure.frames) == ("KeyError", FRAMES)


def test_interleaved_ranks_are_told_apart():
    other = PLAIN.replace("job.py", "other.py").replace("KeyError:", "OSError:")
    pairs = zip(other.splitlines(), PLAIN.splitlines())
    (failure,) = failures("".join(f"[rank0]: {one}\n[rank1]: {two}\n" for one, two in pairs))
    assert (failure.kind, failure.frames) == ("KeyError", FRAMES)


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("/env/lib/python3.10/site-packages/paddle/base/core.py", ("installed", "paddle")),
        ("/usr/lib/python3/dist-packages/six.py", ("installed", "six")),
        ("/env/site-packages/google/protobuf/descriptor.py", ("installed", "google.protobuf")),
        ("/env/site-packages/paddledet-2.6-py3.9.egg/ppdet/a.py", ("installed", "ppdet")),
        ("/usr/lib/python3.10/json/decoder.py", ("standard", "")),
        ("D:/Anaconda3/envs/ocr/lib/runpy.py", ("standard", "")),
        ("<frozen importlib._bootstrap>", ("standard", "")),
        ("/env/bin/paddleocr", ("standard", "")),
        ("/home/ann/paddle/PaddleDetection/ppdet/engine/trainer.py", ("checkout", "ppdet")),
        ("/work/PaddleOCR-release-2.7/tools/train.py", ("checkout", "PaddleOCR")),
        ("/var/task/paddle/dataset/common.py", ("checkout", "paddle")),
        ("/var/task/paddleocr/__init__.py", ("checkout", "paddleocr")),
        ("/home/ann/paddle/demo/train.py", ("user", "")),
        ("/home/ann/paddleseg/train.py", ("user", "")),
        ("/work/PaddleOCR/mine.py", ("user", "")),
        ("D:/project/lib/mine.py", ("user", "")),
    ],
)
def test_owner(path, owner):
    assert owner_of(path, MATRIX) == Owner(*owner)

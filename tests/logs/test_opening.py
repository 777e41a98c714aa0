"""Compressed logs, notebooks, and input that is no log."""

import bz2
import gzip
import io
import json
import lzma
import sys
import tarfile
import tracemalloc

import pytest

from compatcheck.base.errors import InputError
from compatcheck.formats import notebooks
from compatcheck.logs import reading
from compatcheck.logs.opening import HEAD
from compatcheck.logs.submission import read_submission
from tests.logs import MATRIX, STEP

ERROR = "KeyError: 'image'"
PACKERS = {"gzip": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


def read(data):
    return read_submission(io.BytesIO(data), MATRIX)


@pytest.mark.parametrize("kind", PACKERS)
def test_a_compressed_log_is_read_and_a_cut_one_refused(kind):
    packed = PACKERS[kind](f"python 3.9\n{ERROR}\n".encode("utf-16"))
    submission = read(packed)
    assert submission.scan.error_line.text == ERROR
    assert submission.ticket.environment.python.version == "3.9"
    with pytest.raises(InputError, match=f"the {kind} file is damaged"):
        read(packed[:-12])


def test_a_python_without_the_module(monkeypatch):
    monkeypatch.setitem(sys.modules, "lzma", None)
    with pytest.raises(InputError, match="cannot read xz"):
        read(lzma.compress(b"a"))


def test_a_long_compressed_log_is_streamed_and_has_the_same_limit(monkeypatch):
    packed = gzip.compress(f"python 3.9\n{STEP * 300_000}{ERROR}\n".encode(), 1)
    read(ERROR.encode())  # loads the matrix
    tracemalloc.start()
    try:
        submission = read(packed)
        assert tracemalloc.get_traced_memory()[1] < 12 * HEAD < len(STEP) * 300_000
    finally:
        tracemalloc.stop()
    assert submission.scan.error_line.text == ERROR
    assert submission.ticket.environment.python.version == "3.9"
    monkeypatch.setattr(reading, "LARGEST", 2 * HEAD)
    with pytest.raises(InputError, match="larger than 1 GiB"):
        read(packed)


def test_both_ends_of_a_long_ticket_are_read():
    stated = read(f"python 3.9\n{STEP * 3000}\nnumpy 2.0.1".encode()).ticket.environment
    assert (stated.python.version, stated.packages) == ("3.9", {"numpy": "2.0.1"})


def tar():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.log"))
    return data.getvalue()


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("zstd", b"\x28\xb5\x2f\xfd\x04"),
        ("zip", b"PK\x03\x04"),
        ("7z", b"7z\xbc\xaf\x27\x1c"),
        ("rar", b"Rar!\x1a\x07"),
        ("tar", tar()),
        ("gzip", gzip.compress(gzip.compress(b"a"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_archives_are_refused_by_name(kind, data):
    with pytest.raises(InputError, match=f"a {kind} file, not text"):
        read(data)


def cell(count, *outputs):
    source = ["raise MemoryError('Out of memory error on GPU 0')"]
    return {"cell_type": "code", "execution_count": count, "source": source, "outputs": outputs}


NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["ValueError: no"]},
        cell(3, {"output_type": "error", "traceback": ["\x1b[0;31mKeyError\x1b[0m: 'image'"]}),
        cell(1, {"output_type": "stream", "text": ["a\n", "b\n"]}),
        cell(
            2,
            {"output_type": "execute_result", "data": {"text/plain": "c", "image/png": "AAAA"}},
            {"output_type": "error", "ename": "OSError", "evalue": "d", "traceback": []},
        ),
    ],
    "metadata": {"language_info": {"name": "python", "version": "3.10.12"}},
    "nbformat": 4,
}


def test_a_notebook_is_its_outputs_in_the_order_they_ran():
    data = json.dumps(NOTEBOOK, indent=1).encode()
    assert notebooks.outputs(data).startswith(b"Python version: 3.10.12\n\na\nb\n\nc\nOSError: d\n")
    scan = read(data).scan
    assert (scan.error_line.text, scan.environment.python.version) == (ERROR, "3.10.12")


def test_a_damaged_or_huge_notebook_is_refused_and_a_json_log_is_read(monkeypatch):
    data = json.dumps(NOTEBOOK).encode()
    for damaged in (data[:-9], b'{"cells": [1]}', b'{"nbformat": 3, "worksheets": []}'):
        with pytest.raises(InputError, match="notebook is damaged"):
            read(damaged)
    assert read(f'{{"metadata": 1, "message": "{ERROR}"}}'.encode()).scan.error_line
    monkeypatch.setattr(notebooks, "LARGEST", len(data) - 1)
    with pytest.raises(InputError, match="larger than 16 MiB"):
        read(data)


def test_python_adds_that_interpreters_facts(command, tmp_path):
    (tmp_path / "a.log").write_text(ERROR)
    answer = command("explain", tmp_path / "a.log", "--python", sys.executable, "--format", "json")
    assert answer.json["environment"]["python"]["version"] == sys.version.split()[0]

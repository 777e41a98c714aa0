"""Whether the caches can be written, found out without writing."""

import os

import pytest

from compatcheck.facts.files import Cache
from compatcheck.facts.records import encode
from compatcheck.probes.caches import read_caches
from compatcheck.probes.host import Host
from tests.support import LINUX, faults


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "tmp").mkdir()
    return tmp_path / "home"


def caches(home, **variables):
    return read_caches(Host("Linux", {"HOME": str(home), **variables}, home.parent, home.parent))


def judged(found, paddle="3.2.2", workload=None):
    machine = {"os": LINUX, "paddle": {"version": paddle}, "caches": encode(found)}
    return {key: one for key, one in faults(machine, "cpu", workload).items() if "writable" in key}


def read_only(monkeypatch, *folders):
    """The tests may run as root, whom permissions do not stop."""
    monkeypatch.setattr(os, "access", lambda path, mode: path not in map(str, folders))


def test_a_new_home_is_fine_and_stays_empty(home):
    found = caches(home)
    assert {one.state for one in found.values()} == {"writable"}
    assert (judged(found, workload="paddlenlp"), os.listdir(home)) == ({}, [])


def test_a_file_in_place_of_the_cache(home):
    (home / ".cache").write_text("")
    assert caches(home)["paddle"][:2] == (str(home / ".cache/paddle/dataset"), "uncreatable")
    assert judged(caches(home)) == {"home-not-writable": "error"}


@pytest.mark.parametrize("missing", [False, True])
def test_newer_paddles_avoid_a_read_only_home(home, monkeypatch, missing):
    if missing:
        home.rmdir()
    read_only(monkeypatch, home, home.parent)
    assert judged(caches(home), "2.3.2") == {"home-not-writable": "error"}
    assert judged(caches(home), "2.4.0") == {}
    read_only(monkeypatch, home, home.parent, home.parent / "tmp")
    assert judged(caches(home), "2.4.0") == {"home-not-writable": "error"}


def test_a_suite_needs_its_folder_or_its_variable(home, monkeypatch):
    read_only(monkeypatch, home, home / ".paddlenlp/models")
    assert judged(caches(home), workload="paddlenlp") == {"model-cache-not-writable": "error"}
    assert judged(caches(home, PPNLP_HOME="tmp/nlp"), workload="paddlenlp") == {}
    (home / ".paddlenlp/models").mkdir(parents=True)  # an image with its models built in
    assert caches(home)["paddlenlp"].state == "read-only"
    assert judged(caches(home), workload="paddlenlp") == {}


def test_a_path_beyond_ascii(home):
    moved = caches(home, PADDLE_PDX_CACHE_HOME=str(home / "模型"))["paddlex"]
    assert moved == Cache(str(home / "模型/locks"), "writable", False)

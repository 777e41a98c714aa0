"""Strict ranks share a checker. Threads stand for the ranks, and a counter for the checker."""

import marshal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from compatcheck.session import isolation, ranks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shares")


@pytest.fixture
def checks(monkeypatch):
    made, lock = [], threading.Lock()

    def converse(asked, deadline):
        with lock:
            made.append(asked["task"])
            number = len(made)
        time.sleep(0.3)
        return isolation.MARK + marshal.dumps({"task": asked["task"], "number": number})

    monkeypatch.setattr(isolation, "converse", converse)
    return made


def ask(task):
    return ranks.ask_together({"task": task, "seconds": 20})


def test_those_who_ask_the_same_at_once_share_one_check(checks):
    tasks = ["a", "b"] * 8
    with ThreadPoolExecutor(len(tasks)) as pool:
        assert [one["task"] for one in pool.map(ask, tasks)] == tasks
    assert sorted(checks) == ["a", "b"]


def test_no_answer_is_kept_for_one_who_asks_later(checks):
    assert [ask("a")["number"], ask("a")["number"]] == [1, 2]


def test_another_user_gets_no_answer_and_gives_none(checks, monkeypatch):
    monkeypatch.setattr(ranks.os, "geteuid", lambda: 54321)
    with ThreadPoolExecutor(2) as pool:
        assert {one["number"] for one in pool.map(ask, "aa")} == {1, 2}


@pytest.mark.parametrize(
    ("name", "shared"),
    [
        ("PADDLE_RANK_IN_NODE", True),
        ("FLAGS_selected_gpus", True),
        ("SLURM_PROCID", True),
        ("CUDA_VISIBLE_DEVICES", False),
        ("LD_LIBRARY_PATH", False),
        ("COMPATCHECK_DEVICE", False),
    ],
)
def test_only_a_launchers_variables_may_differ(monkeypatch, name, shared):
    before = ranks._address({})
    monkeypatch.setenv(name, "17")
    assert (ranks._address({}) == before) == shared

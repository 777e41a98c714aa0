import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compatcheck.facts.environment import Environment
from compatcheck.facts.identity import Identity
from compatcheck.facts.records import decode, encode
from compatcheck.render.redaction import Redactor
from tests.support import faults, gpu, gpu_machine

ALICE = Identity("/home/alice", "alice", "node-17.lab.example")
UUIDS = ["GPU-5d3c5a1e-7b42-4f09-8c6d-2e9f01b7a354", "GPU-99c5a1e0-7b42-4f09-8c6d-2e9f01b7a354"]


def redacted(machine, live=True):
    return encode(Redactor(ALICE, live=live).environment(decode(Environment, machine)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('File "/home/alice/x/train.py"', 'File "~/x/train.py"'),
        ("/home/alice2/x", "/home/<someone>/x"),
        ("/data/alice/env:/scratch/alice_runs", "/data/<user>/env:/scratch/<user>_runs"),
        ("/mnt/c/Users/Alice Smith/x", "/mnt/c/Users/<someone>/x"),
        ("connect to node-17 failed", "connect to <host> failed"),
        ("bob@box:~/ocr$ python x.py", "<user>@<host>:~/ocr$ python x.py"),
        ("zeus:812:812 [0] NCCL INFO", "<host>:812:812 [0] NCCL INFO"),
        ("https://bob:p@ss@host.example/simple", "https://<credentials>@host.example/simple"),
        ("https://host.example/m?token=abc&x=1", "https://host.example/m?token=<secret>&x=1"),
        (f"({UUIDS[0]})", "(GPU-<uuid>)"),
    ],
)
def test_identity_is_removed(text, expected):
    assert Redactor(ALICE, live=True).text(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C:\\Users\\张三\\env\\x.py", "~\\env\\x.py"),
        ("'c:\\\\users\\\\Li Lei\\\\x'", "'~\\\\x'"),
        ("/Users/bob/x and /home/eve", "~/x and ~"),
    ],
)
def test_in_a_foreign_log_any_home_is_the_authors(text, expected):
    assert Redactor(ALICE, live=False).text(text) == expected


@pytest.mark.parametrize("user", ["a", "lib", "张三", "paddle", "error", "numpy"])
def test_an_awkward_name_mangles_nothing_else(user):
    redactor = Redactor(Identity(f"/home/{user}", user, "gpu"), live=True)
    other = "a fatal error: n/a in /usr/lib/site-packages/numpy/lib/a.so (paddle, gpu), 张三丰"
    assert redactor.text(f"/home/{user}/lib/x: {other}") == f"~/lib/x: {other}"


@given(st.text(alphabet="/\\:@ .~<>homeUsrsalicC-17张"))
def test_redacting_again_changes_nothing(text):
    once = Redactor(ALICE, live=True).text(f"/home/alice/{text}")
    assert "alice/" not in once
    assert Redactor(ALICE, live=False).text(once) == once


@pytest.mark.parametrize("selection", [UUIDS[0], UUIDS[1], "GPU-5d", "GPU-77", ",".join(UUIDS)])
def test_uuids_go_and_the_selection_still_selects(selection):
    machine = gpu_machine(
        gpus=[gpu("5.2", uuid=UUIDS[0]), gpu("8.6", uuid=UUIDS[1])],
        variables__CUDA_VISIBLE_DEVICES=selection,
    )
    hidden = redacted(machine)
    assert "7b42" not in json.dumps(hidden)
    assert faults(hidden) == faults(machine)
    assert redacted(hidden, live=False) == hidden


def test_that_a_home_is_not_ascii_outlives_its_name():
    hidden = redacted({"python": {"prefix": "C:\\Users\\张三\\env"}}, live=False)
    assert hidden == {"os": {"ascii_home": False}, "python": {"prefix": "~\\env"}}


def test_a_host_named_after_its_gpu_leaves_the_gpus_name():
    environment = decode(Environment, {"gpus": [{"name": "NVIDIA A100"}]})
    assert (
        Redactor(Identity(host="A100"), live=True).environment(environment).gpus[0].name
        == "NVIDIA A100"
    )

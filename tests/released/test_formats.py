"""Reports, tickets, site matrices and ids of 0.1.0, against today's code."""

import json
import re
from pathlib import Path

import pytest

from compatcheck.rules.engine import all_rules
from tests.support import MATRIX

FOLDER = Path(__file__).with_name("0.1.0")
SITE = FOLDER / "site"


def as_saved(name):
    text = (FOLDER / name).read_text(encoding="utf-8")
    return json.loads(re.search(r"^\{.*^\}", text, re.DOTALL | re.MULTILINE).group())


def verdicts(report):
    return {one["id"]: (one["area"], one["severity"]) for one in report["findings"]}


@pytest.mark.parametrize(
    "name", ["founding.md", "broken.json", "site-linux.json", "site-windows.json"]
)
def test_a_saved_report_replays_whole(command, name):
    old = as_saved(name)
    site = ["--matrix", SITE] if name.startswith("site") else []
    outcome = command("--from", FOLDER / name, *site, "--format", "json")
    new = outcome.json
    assert outcome.err == ""
    for key in old.keys() - {"tool", "findings", "skipped"}:
        assert new[key] == old[key], key
    assert verdicts(old).items() <= verdicts(new).items()
    assert all(one.keys() >= old["findings"][0].keys() for one in new["findings"])


def test_a_sites_entries_keep_their_cures(command):
    report = command("--from", FOLDER / "site-linux.json", "--matrix", SITE, "--format", "json")
    commands = {one["id"]: one["fix"]["commands"] for one in report.json["findings"]}
    assert commands["site-driver-535"] == ["export NCCL_P2P_DISABLE=1"]
    assert "numpy==1.24.4" in commands["site-tool-needs-numpy"][0]


@pytest.mark.parametrize(
    ("log", "machine", "first"),
    [
        ("0   inflateReset2", "site-linux.json", "site-driver-535"),
        ("0   inflateReset2", "founding.md", "zlib-clash"),
        (
            "TypeError: Descriptors cannot be created directly.",
            "site-windows.json",
            "protobuf-descriptors-refused",
        ),
    ],
)
def test_a_sites_signature_replaces_ours_and_may_use_patterns(
    command, tmp_path, log, machine, first
):
    (tmp_path / "log").write_text(log)
    arguments = ["--from", FOLDER / machine, "--matrix", SITE, "--format", "json"]
    assert command("explain", tmp_path / "log", *arguments).json["diagnoses"][0]["id"] == first


def test_every_id_is_still_there():
    today = {one.id for one in (*all_rules(MATRIX), *MATRIX.signatures)}
    assert set((FOLDER / "ids.txt").read_text().split()) - today == set()

"""A log's facts laid over a machine's."""

import pytest

from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode, encode
from compatcheck.logs.merging import merge

T4, A10 = {"name": "T4", "capability": "7.5"}, {"name": "A10", "capability": "8.6"}
HIDDEN = {"variables": {"CUDA_VISIBLE_DEVICES": "3"}}


def merged(machine, log):
    return encode(merge(decode(Environment, machine), decode(Environment, log)))


@pytest.mark.parametrize(
    ("known", "logged", "expected"),
    [
        ([T4, A10], [{"capability": "8.6"}], [T4, A10]),
        ([T4, {"name": "A10"}], [{"capability": "8.6"}], [{"capability": "8.6"}]),
        ([{"name": "T4"}], [{"capability": "7.5"}], [T4]),
        ([T4, {"name": "A10"}], [{"name": "Tesla T..."}], [T4, {"name": "A10"}]),
        ([{"name": "GPU"}], [{"name": "Tesla T4"}], [{"name": "Tesla T4"}]),
        ([{"name": "GPU"}], [{"memory_mib": 1}], [{"name": "GPU"}]),
    ],
)
def test_the_cards(known, logged, expected):
    assert merged({"gpus": known}, {"gpus": logged})["gpus"] == expected


def test_a_card_that_only_the_log_shows_was_already_chosen_by_the_variable():
    assert "variables" not in merged(HIDDEN, {"gpus": [T4]})
    assert merged({**HIDDEN, "gpus": [T4]}, {"gpus": [T4]})["variables"] == HIDDEN["variables"]
    assert merged(HIDDEN, {}) == HIDDEN


@pytest.mark.parametrize(
    ("known", "logged", "expected"),
    [
        ({"system": "Linux", "glibc": "2.35"}, {"system": "Linux"}, "glibc"),
        ({"system": "Linux", "glibc": "2.35"}, {"system": "Windows"}, None),
    ],
)
def test_the_facts_of_two_systems_do_not_mix(known, logged, expected):
    assert set(merged({"os": known}, {"os": logged})["os"]) == {"system", expected} - {None}


@pytest.mark.parametrize(
    ("known", "logged", "expected"),
    [
        ("3.0.0", "3.0", "3.0.0"),
        ("3.0", "3.0.0", "3.0.0"),
        ("3.0.0rc1", "3.0.0", "3.0.0rc1"),
        ("develop", "3.0.0", "3.0.0"),
    ],
)
def test_the_more_exact_version_stays(known, logged, expected):
    facts = merged({"paddle": {"version": known, "cuda": "11.8"}}, {"paddle": {"version": logged}})
    assert facts["paddle"]["version"] == expected
    assert ("cuda" in facts["paddle"]) == (known != "develop")

"""The built-in matrix is valid, sourced and bilingual, and each entry's example triggers it."""

import re

import pytest

from compatcheck.base.text import Text
from compatcheck.facts.environment import Environment, System
from compatcheck.facts.gpus import Gpu
from compatcheck.matrix.validation import SHAPES, check_built_in
from compatcheck.rules.engine import all_rules
from compatcheck.situation.inference import distribution_of
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import situate
from tests.support import MATRIX

ENTRIES = [entry for kind, shape in SHAPES.items() for entry in MATRIX.entries(kind, shape)]


def by_id(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: entry.id)


def test_every_range_pattern_and_path_is_valid():
    assert len(check_built_in().faults) == len(MATRIX.faults)


def test_no_name_is_misspelt():
    assert [one.en for one in check_built_in().doubts] == []


def test_rule_ids_are_unique_and_prerequisites_come_first():
    seen = set()
    for rule in all_rules(MATRIX):
        assert rule.id not in seen
        assert set(rule.after) <= seen, rule.id
        seen.add(rule.id)


def test_every_entry_cites_a_link_a_wheel_or_an_experiment():
    for entry in ENTRIES:
        for source in entry.sources:
            assert re.fullmatch(r"https?://\S+|wheel:\S+\.whl|experiment:\S+", source), entry.id


def test_every_text_is_in_both_languages():
    parts = (part for fault in MATRIX.faults for part in (*fault.cases, *fault.logs))
    for entry in [*ENTRIES, *parts, *all_rules(MATRIX)]:
        for text in (one for one in entry if isinstance(one, Text) and any(one)):
            assert text.en.strip(), entry.id
            assert re.search("[\u4e00-\u9fff]", text.zh), entry.id


@by_id(MATRIX.gpu_models)
def test_a_gpus_example_gets_its_capability(entry):
    situation = situate(Environment(gpus=(Gpu(entry.example),)), Intent(), MATRIX)
    assert situation.gpus[0].capability == entry.capability


@by_id(MATRIX.distributions)
def test_a_distributions_example_is_recognised(entry):
    assert distribution_of(System(name=entry.example), MATRIX) == entry


@by_id(MATRIX.wheels)
def test_a_wheel_is_found_by_each_of_its_releases(entry):
    assert all(entry in MATRIX.wheels_of(release) for release in entry.releases)

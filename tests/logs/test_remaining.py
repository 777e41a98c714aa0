"""A fix never asks for what the facts show is already done."""

import pytest

from compatcheck.base.text import Text
from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode
from compatcheck.logs.remaining import remaining
from compatcheck.matrix.entries import Cure
from compatcheck.situation.situating import situate
from tests.logs import AUTO, MATRIX, explained

ADVICE = Text("Do it.", "去做。")
MACHINE = {
    "paddle": {"version": "2.6.2"},
    "packages": {"numpy": "1.26.4", "paddlex": "3.0.0", "six": None},
    "variables": {"A": "1"},
}
SITUATION = situate(decode(Environment, MACHINE), AUTO, MATRIX)


@pytest.mark.parametrize(
    "cure",
    [
        Cure(),
        Cure(install=("numpy<1.24", "six", "scipy", "paddlex[ocr]")),
        Cure(set={"A": "0", "B": "1"}),
        Cure(paddle=">=3"),
        Cure(paddle=""),
    ],
)
def test_what_is_not_known_to_be_done_stays(cure):
    assert remaining(ADVICE, cure, SITUATION) == (ADVICE, cure)


def test_the_part_that_is_done_is_dropped():
    cure = Cure(install=("numpy<2", "six"), set={"A": "1"})
    assert remaining(ADVICE, cure, SITUATION) == (ADVICE, Cure(install=("six",)))


def test_a_fix_that_is_all_done_gives_way_to_other_advice():
    advice, cure = remaining(ADVICE, Cure("<3", ("numpy<2",), set={"A": "1"}), SITUATION)
    assert cure == Cure()
    assert advice.en.startswith("The usual fix is numpy<2, A=1, paddlepaddle<3, and you have")


def test_a_diagnosis_has_no_command_for_it():
    finding = explained("numpy.core.multiarray failed to import", {"packages": {"numpy": "1.26.4"}})
    assert finding.diagnoses[0].finding.fix.commands == ()

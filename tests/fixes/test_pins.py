"""Joining pins, and the release that pip would take."""

import pytest

from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode
from compatcheck.fixes.pins import merged, newest_within, tightest, without_wheels
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import situate
from tests.support import MATRIX

PYTHON_39 = situate(decode(Environment, {"python": {"version": "3.9.18"}}), Intent(), MATRIX)


@pytest.mark.parametrize(
    ("pins", "expected"),
    [
        ("A_b<3,<2 c A_b<3,<2", "A_b<3,<2 c"),
        ("a<2.4 b a<2", "a<2 b"),
        ("a<=2 a<2", "a<2"),
        ("a<2 a<=2", "a<2"),
        ("a>1 a>=1", "a>1"),
        ("a>=1 a>1 a>=0.5", "a>1"),
        ("a!=1.5 a<2 a>=1.10 a>=1.9 a>=1.2", "a>=1.10,<2,!=1.5"),
        ("a a[x]<2", "a[x]<2"),
        ("a<2 a==1.5", "a==1.5"),
        ("a<2 a==2.5", "a<2,==2.5"),
    ],
)
def test_a_package_gets_one_pin(pins, expected):
    assert merged(pins.split()) == expected.split()


def test_other_pins_narrow_but_are_not_added():
    assert tightest(["a<3", "b"], ["a<2", "c<1"]) == ["a<2", "b"]


@pytest.mark.parametrize(
    ("pin", "release"),
    [
        ("numpy", "2.0.2"),  # the last for Python 3.9
        ("numpy<2", "1.9999"),
        ("a<1.24.0", "1.23.9999"),
        ("a<0", None),
        ("a>=1,<=3.20.0", "3.20.0"),
        ("a==1.2.*", "1.2.9999"),
        ("a<=2,!=2", "1.9999"),
        ("a>1", "9999"),
        ("a>=2,<2", None),
        ("paddlenlp>=2.6", "2.8.1"),
        ("paddlenlp<2.7", "2.6.1"),
        ("paddlenlp==3.0.0b4", "3.0.0b4"),
    ],
)
def test_the_newest_release_in_the_range_is_taken(pin, release):
    assert newest_within(pin, PYTHON_39) == release


def test_a_pin_below_this_python_s_first_wheel_is_named():
    assert without_wheels(["numpy<1.19", "numpy<2"], PYTHON_39) == ["numpy<1.19"]

"""Notes on a matrix that is behind, and on an Intel Python on Apple silicon."""

import pytest

from compatcheck.matrix.loading import Matrix
from tests.support import faults, finding, gpu_machine, report_on


class Dated(Matrix):
    date = "2026-08-25"


DATED = Dated()


@pytest.mark.parametrize(
    ("today", "old"),
    [
        ("2026-01-01", False),
        ("2027-01-31", False),
        ("2027-02-25", False),
        ("2027-02-26", True),
        ("2027-03-01", True),
    ],
)
def test_a_matrix_of_more_than_six_months_is_a_note(today, old):
    findings = report_on(gpu_machine(date=today), matrix=DATED).findings
    assert {one.id: one.severity for one in findings}.get("matrix-old") == ("info" if old else None)


@pytest.mark.parametrize("changes", [{}, {"date": "tomorrow"}])
def test_a_report_without_a_day_never_grows_old(changes):
    assert ("matrix-old", "not known: date") in report_on(gpu_machine(**changes)).skipped


def mac(machine="x86_64", model="VirtualApple @ 2.50GHz", avx=False, **changes):
    return {
        "os": {"system": "Darwin", "machine": machine},
        "python": {"version": "3.10.12"},
        "cpu": {"model": model, "avx": avx, "avx2": avx},
        "paddle": {"version": "3.0.0", "device": "cpu"},
        **changes,
    }


def test_under_rosetta_the_advice_is_an_arm64_python():
    name = "intel-python-on-apple-silicon"
    assert faults(mac(paddle=None)) == {name: "error"}
    assert (faults(mac(avx=True)), finding(mac(avx=True), name).severity) == ({}, "info")
    (found,) = (one for one in report_on(mac()).findings if one.area == "cpu")
    assert (found.id, found.severity) == ("cpu-lacks-instructions", "warning")
    assert (found.fix.text.startswith("Install an arm64 Python"), found.fix.commands) == (True, ())


@pytest.mark.parametrize("facts", [{"machine": "arm64"}, {"model": "Intel Core i7", "avx": True}])
def test_a_native_python_is_not_under_rosetta(facts):
    assert faults(mac(paddle=None, **facts)) == {"paddle-missing": "error"}

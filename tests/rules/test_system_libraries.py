"""Libraries that Paddle takes from the system, as measured and as inferred."""

import pytest

from tests.support import LINUX, WINDOWS, faults, finding, report_on

MISSING, TOO_OLD = "system-library-missing", "libstdcxx-too-old"
UBUNTU = {**LINUX, "name": "Ubuntu 22.04"}


def machine(version="2.6.2", os=LINUX, core=None, **more):
    paddle = {"version": version, "device": "cpu", "core": core or {}}
    return {"os": os, "python": {"version": "3.10.12"}, "paddle": paddle, **more}


def with_glibcxx(version, **facts):
    return machine(libraries={"libstdc++": {"version": version}}, **facts)


@pytest.mark.parametrize(
    ("facts", "severity"),
    [
        (machine("2.5.1", UBUNTU), "warning"),
        (machine("2.5.1", UBUNTU, libraries={"libssl.so.1.1": None}), "error"),
        (machine("2.5.1", UBUNTU, libraries={"libssl.so.1.1": {}}), None),
        (machine("2.5.1", UBUNTU, core={"missing_libraries": []}), None),
        (machine("2.5.2", UBUNTU), None),
        (machine("2.5", UBUNTU), None),  # only some of its builds link it
        (machine("9.9.9", UBUNTU), None),
    ],
)
def test_a_library_that_the_distribution_does_not_ship(facts, severity):
    assert faults(facts).get(MISSING) == severity


def test_it_is_skipped_only_where_nothing_was_measured():
    assert MISSING in dict(report_on(machine()).skipped)
    assert MISSING not in dict(report_on(machine(core={"missing_libraries": []})).skipped)


@pytest.mark.parametrize(
    ("name", "advice", "command"),
    [
        ("libgomp.so.1", "Install GCC's OpenMP runtime.", "apt-get install -y libgomp1"),
        ("libssl.so.1.1", "link OpenSSL 1.1", "pip install paddlepaddle==2."),
        ("libodd.so.3", "Install the system package that holds it", ""),
    ],
)
def test_each_library_has_its_own_fix(name, advice, command):
    fix = finding(machine("2.5.1", core={"missing_libraries": [name]}), MISSING).fix
    assert advice in fix.text
    assert command in " ".join(fix.commands) and bool(command) == bool(fix.commands)


@pytest.mark.parametrize(
    ("facts", "severity"),
    [
        (with_glibcxx("3.4.19"), "error"),
        (with_glibcxx("3.4.30"), None),
        (with_glibcxx("3.4.19", os=WINDOWS), None),
        ({"os": LINUX, "libraries": {"libstdc++": {"version": "3.4.19"}}}, "warning"),
    ],
)
def test_an_old_libstdcxx_against_the_catalogue(facts, severity):
    assert faults(facts).get(TOO_OLD) == severity


def test_the_version_that_is_asked_for_is_enough():
    problem = finding(with_glibcxx("3.4.19"), TOO_OLD)
    needed = problem.message.partition("GLIBCXX_")[2].partition(",")[0]
    assert "catalogue" in problem.evidence
    assert TOO_OLD not in faults(with_glibcxx(needed))


@pytest.mark.parametrize("conda", [True, False])
def test_only_a_conda_environment_gets_condas_libstdcxx(conda):
    facts = machine(core={"missing_versions": ["GLIBCXX_3.4.22"]})
    facts["python"].update(conda=conda, prefix="/opt/env")
    problem = finding(facts, TOO_OLD)
    assert "catalogue" not in problem.evidence
    assert ["libstdcxx-ng" in one for one in problem.fix.commands] == [True, False] * conda

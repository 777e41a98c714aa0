"""Where each rule about the system starts and stops."""

import pytest

from tests.support import LINUX, MATRIX, WINDOWS, changed, faults, finding, report_on

MACHINE = {
    "os": LINUX,
    "python": {"version": "3.11.7"},
    "paddle": {"version": "3.1.0", "device": "cpu", "distributions": {"paddlepaddle": "3.1.0"}},
}
OLD_CPU = {"cpu": {"avx": False, "avx2": False}}
NEEDS_GLIBC = {"paddle.core.missing_versions": ["GLIBC_2.38"]}
NEEDS_GLIBCXX = {"paddle.core.missing_versions": ["GLIBCXX_3.4.30"]}


@pytest.mark.parametrize(
    ("name", "changes", "fires"),
    [
        ("paddle-unreadable", {"paddle.unreadable_files": ["paddle/base/libpaddle.so"]}, "error"),
        ("paddle-unreadable", {"paddle.unreadable_files": []}, None),
        ("cpu-lacks-instructions", OLD_CPU, "error"),
        ("cpu-lacks-instructions", {**OLD_CPU, "os.machine": "aarch64"}, None),
        ("cpu-lacks-instructions", {**OLD_CPU, "paddle": None}, None),
        ("glibc-too-old", NEEDS_GLIBC, "error"),
        ("glibc-too-old", {**NEEDS_GLIBC, "os": WINDOWS}, None),
        ("libstdcxx-too-old", NEEDS_GLIBCXX, "error"),
        ("libstdcxx-too-old", {**NEEDS_GLIBCXX, "os": WINDOWS}, None),
        ("python-unsupported", {"python.version": "3.7.9"}, "warning"),
        ("python-unsupported", {"python.version": "3.7.9", "paddle.path": "/env/paddle"}, None),
        ("platform-unsupported", {"os": {"machine": "s390x"}, "paddle": None}, "error"),
        ("platform-unsupported", {"os": {"system": "FreeBSD"}, "paddle": None}, "error"),
        ("platform-unsupported", {"os": {"system": "Linux"}, "paddle": None}, None),
    ],
)
def test_the_severity(name, changes, fires):
    found = {one.id: one.severity for one in report_on(changed(MACHINE, changes)).findings}
    assert found.get(name) == fires


def test_the_glibc_that_a_wheel_asks_for_is_enough():
    kind = ("Linux", "x86_64", "cpu")
    wheel = next(
        one for one in MATRIX.wheels_of("3.1.0") if (one.system, one.machine, one.device) == kind
    )
    assert "glibc-too-old" not in faults(changed(MACHINE, {"os.glibc": wheel.glibc}))
    older = finding(changed(MACHINE, {"os.glibc": "2.12"}), "glibc-too-old")
    assert f"needs glibc {wheel.glibc} or newer, and the system has 2.12" in older.message
    measured = finding(changed(MACHINE, NEEDS_GLIBC), "glibc-too-old")
    assert set(older.evidence) - set(measured.evidence)

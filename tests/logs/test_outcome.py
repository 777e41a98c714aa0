"""Which error ended the run, and whether one did."""

import pytest

from compatcheck.logs.passage import AFTER
from compatcheck.logs.reading import BLOCK
from tests.logs import STEP, banner, explained, ids
from tests.logs.test_reasoning import JOBS, SITE, traceback

DISK = "OSError: No space left on device\n"
NO_SIX = traceback("job.py", SITE + "paddleseg/a.py", "ModuleNotFoundError: No module named 'six'")
OFFLINE = "Max retries exceeded with url: /a\n"


def job(name):
    return (JOBS / f"{name}.log").read_text(encoding="utf-8")


def severities(log):
    return [(one.finding.id, one.finding.severity) for one in explained(log).diagnoses]


@pytest.mark.parametrize(
    "log", [job("paddleclas-succeeds"), job("paddleseg-succeeds"), DISK + "LAUNCH INFO Exit code 0"]
)
def test_a_run_that_succeeded_gives_no_error(log):
    explanation = explained(log)
    assert (explanation.diagnoses, explanation.error_line) == ((), None)


def test_success_before_the_error_or_with_kernels_that_never_ran_does_not_count():
    assert ids(explained("Export succeeded!\n" + DISK)) == ["disk-full"]
    log = banner("12.0", "12.8", "11.8") + "Process finished with exit code 0"
    assert ids(explained(log)) == ["gpu-arch-unsupported"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("time-limit", "stopped-from-outside"),
        ("externally-managed", "externally-managed"),
        ("venv-without-pip", "pip-missing"),
        ("paddleyolo-export-pir-off", "old-graph-mode-broken"),
    ],
)
def test_real_logs(name, kind):
    assert ids(explained(job(name)))[0] == kind


def test_a_harmless_warning_does_not_hide_the_error_and_the_suite_is_not_the_users():
    for name in ("paddledetection-deploy", "paddleyolo-train"):
        explanation = explained(job(name))
        assert explanation.cause in ("environment", "framework-bug")
        assert "old-style-graph-under-pir" not in ids(explanation)


def test_a_failed_import_outranks_what_was_survived():
    earlier = "RuntimeError: module compiled against ABI version 0x1000009\n"
    assert ids(explained(earlier + NO_SIX))[0] == "module-missing"
    assert ids(explained(earlier + traceback("job.py", "KeyError: 1")))[0] == "numpy-2-mismatch"


def test_an_error_is_survived_once_training_goes_on():
    assert severities(DISK + STEP * 2) == [("disk-full", "error")]
    assert severities(DISK + STEP * 3) == [("disk-full", "warning")]


def test_a_failed_download_explains_a_missing_file_but_not_a_full_disk():
    missing = traceback("job.py", "FileNotFoundError: No such file or directory: 'a'")
    assert ids(explained(OFFLINE + missing))[0] == "host-unreachable"
    assert ids(explained(OFFLINE + traceback("job.py", DISK)))[0] == "disk-full"
    assert ids(explained("UserWarning: Error fetching version info <urlopen error x>")) == []


def test_an_error_in_a_destructor_is_not_the_last_error():
    at_exit = "Exception ignored in: <function>\n" + traceback("a.py@__del__", "KeyError: 1")
    explanation = explained(NO_SIX + at_exit)
    assert ids(explanation) == ["module-missing"]
    assert explanation.error_line == "ModuleNotFoundError: No module named 'six'"


@pytest.mark.parametrize("before", [0, BLOCK - 4096 - 100, BLOCK - 100, 2 * BLOCK])
@pytest.mark.parametrize("after", [0, AFTER, 2 * BLOCK])
def test_a_traceback_is_read_wherever_it_lies(before, after):
    log = "." * before + "\n" + NO_SIX + ".\n" * (after // 2)
    assert "paddleseg imports six" in explained(log).diagnoses[0].finding.message


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("-1073741819", "native-crash"),
        ("0xC0000409", "native-crash"),
        ("139", "native-crash"),
        ("returned non-zero exit status 3221226505.", "native-crash"),
        ("worker exitcode: -11", "native-crash"),
        ("ocr-1 Exited (132) 2 seconds ago", "illegal-instruction"),
        ("进程已结束，退出代码为 -1073741795", "illegal-instruction"),
        ("Exit Code:    137", "killed"),
        ("return code -15", "stopped-from-outside"),
        ("ExitCode=-1073741515", "dll-load-failed"),
    ],
)
def test_bare_exit_codes(line, kind):
    finding = explained(line).diagnoses[0].finding
    assert (finding.id, finding.evidence["log"]) == (kind, [" ".join(line.split())])


@pytest.mark.parametrize("line", ["exit code 1", "step 139", "exit code -1", "loss 0.3221225477"])
def test_other_numbers_are_no_crash(line):
    assert ids(explained(line)) == []

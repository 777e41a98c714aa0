"""Uses all of the Python interface. program.txt is what it printed with 0.1.0."""

import json
import pathlib
import pickle

import compatcheck
import compatcheck.preflight
from compatcheck import IncompatibleEnvironment, check, explain, require

QUIET = ["python-unsupported", "cpu-lacks-instructions", "glibc-too-old", "disk-nearly-full"]


def show(value, names):
    for name in names.split():
        found = getattr(value, name)
        kinds = (bool, str, tuple, dict, type(None))
        print(name, next(kind.__name__ for kind in kinds if isinstance(found, kind)))


report = check(
    "cpu", "paddleclas", ignore=iter(QUIET), matrix=pathlib.Path(__file__).parent / "site"
)
show(report, "status findings skipped environment device device_chosen workload suites ignored")
show(report, "matrix_date")
print(report.status, report.device, report.workload, report.ignored == tuple(QUIET))
print(report.environment.paddle.version, report.environment.packages["numpy"])
print(
    json.loads(report.to_json()) == report.to_dict(), pickle.loads(pickle.dumps(report)) == report
)

(finding,) = (one for one in report.findings if one.id == "numpy2-wrong-results")
show(finding, "id area severity message evidence fix sources")
show(finding.fix, "text commands")
print(all(one.id and one.reason for one in report.skipped))
print(finding.area, finding.severity, finding.to_dict()["id"])
print(any(one.startswith("python -m pip install") for one in finding.fix.commands))

try:
    require(device="gpu", ignore=",".join(QUIET))
except IncompatibleEnvironment as error:
    copy = pickle.loads(pickle.dumps(error))
    print(
        isinstance(error, RuntimeError), copy.report.status, "[numpy2-wrong-results]" in str(copy)
    )
try:
    check(device="cuda")
except ValueError as error:
    print(str(error).partition(";")[0])

explanation = explain("ModuleNotFoundError: No module named 'paddle'", device="cpu", workload=None)
show(explanation, "cause diagnoses environment error_line harmless matrix_date")
first = explanation.diagnoses[0]
print(explanation.cause, first.cause, first.finding.id, first.finding.evidence["log"])
print(json.loads(explanation.to_json()) == explanation.to_dict(), first.to_dict()["cause"])
print(type(compatcheck.__version__).__name__)

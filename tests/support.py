"""Small machines to judge, and the command to run."""

import json
import os
import subprocess
import sys

from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode
from compatcheck.matrix.loading import Matrix
from compatcheck.session.checking import evaluate
from compatcheck.situation.intent import Intent

MATRIX = Matrix()
LINUX = {"system": "Linux", "machine": "x86_64", "glibc": "2.35"}
WINDOWS = {"system": "Windows", "machine": "x86_64"}
# PaddleYOLO's issue 132.
FOUNDING = {
    "os": WINDOWS,
    "python": {"version": "3.9.10"},
    "paddle": {"version": "2.3.1", "device": "gpu", "cuda": "10.2"},
    "driver": {"cuda": "12.1"},
    "gpus": [{"capability": "6.1"}],
    "libraries": {"toolkit": {"version": "10.1"}, "cudnn": {"version": "7.6"}},
}


def changed(machine, changes):
    """A copy of JSON data with new values at dotted paths."""
    machine = json.loads(json.dumps(machine))
    for path, value in changes.items():
        depth = 1 if path.startswith(("libraries.", "stray_libraries.")) else -1
        *parents, last = path.split(".", depth)
        table = machine
        for name in parents:
            table = table.setdefault(name, {})
        table[last] = value
    return machine


def gpu_machine(**changes):
    """A sound Linux machine with the GPU wheel of 2.6.2. `a__b=1` changes the fact a.b."""
    machine = {
        "os": LINUX,
        "python": {"version": "3.11.7", "links_zlib": True},
        "paddle": {
            "distributions": {"paddlepaddle-gpu": "2.6.2"},
            "version": "2.6.2",
            "device": "gpu",
            "cuda": "11.8",
            "cudnn": "8.6.0",
            "gpu_archs": ["sm_61", "sm_70", "sm_75", "sm_80", "sm_86"],
            "path": "/opt/env/site-packages/paddle",
            "pip_cuda": False,
        },
        "driver": {"version": "560.35.03", "cuda": "12.6"},
        "gpus": [gpu("8.6")],
        "libraries": {"cudnn": {"version": "8.9.6"}, "cublas": {"version": "11.11.3"}},
        "packages": {"numpy": "1.26.4"},
        "variables": {"CUDA_VISIBLE_DEVICES": None},
    }
    return changed(machine, {name.replace("__", "."): one for name, one in changes.items()})


def gpu(capability, **facts):
    return {"name": f"Card {capability}", "capability": capability, "memory_mib": 24576, **facts}


def report_on(machine, device=None, workload=None, language="en", matrix=MATRIX):
    report = evaluate(decode(Environment, machine), Intent(device, workload), matrix, language)
    assert [one for one in report.skipped if one.reason.startswith(("the rule", "规则出错"))] == []
    return report


def faults(machine, device=None, workload=None):
    """The severity of each warning and error, by id."""
    findings = report_on(machine, device, workload).findings
    return {one.id: one.severity for one in findings if one.severity != "info"}


def finding(machine, name, device=None, workload=None):
    findings = {one.id: one for one in report_on(machine, device, workload).findings}
    assert name in findings, list(findings)
    return findings[name]


def clean_variables(**variables):
    """This process's, less those that would steer compatcheck."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("COMPATCHECK", "LC_", "LANG", "CUDA_", "FLAGS_"))
    }
    return {**kept, "LANG": "en_US.UTF-8", "PYTHONIOENCODING": "utf-8", **variables}


def run_python(*arguments, cwd=None, stdin=b"", **variables):
    finished = subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=clean_variables(**variables),
        timeout=120,
    )
    finished.out, finished.err = (
        stream.decode(errors="replace").replace("\r\n", "\n")
        for stream in (finished.stdout, finished.stderr)
    )
    return finished


def run_command(*arguments, **settings):
    return run_python("-m", "compatcheck", *arguments, **settings)

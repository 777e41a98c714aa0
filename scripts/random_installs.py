"""Draw installs at random, run each one's job, and score `compatcheck` on them.

    python -m scripts.random_installs --seed 1 --count 30

It needs Linux, uv and Python 3.8 to 3.13. The draw reads nothing from the matrix. A failure counts
as named if a warning or an error says one of the words that the job's own output points to.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from scripts.installs.draws import Draw, culprits, draw
from tests.real import lab

_OFFLINE = ("unshare", "--map-root-user", "--net")  # some suites go online as they are imported
_SLOW_TO_COMPILE = "numpy,pandas,scipy,pillow,pyarrow,pymupdf,onnx,onnxoptimizer,matplotlib"


def _run(*argv: object, cwd: Path) -> subprocess.CompletedProcess[str]:
    # Bytecode is kept, so that the job and the trials compile each file only once.
    variables = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.run(
        [str(one) for one in argv],
        cwd=cwd,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=1800,
    )


def build(install: Draw, folder: Path) -> bool:
    """False if the draw cannot be installed, as when a pin has no wheel for its Python."""
    venv, python = folder / "env", lab.interpreter(install.python)
    (folder / "cwd").mkdir(parents=True)
    _run(python, "-m", "venv", "--without-pip", venv, cwd=folder).check_returncode()
    bundled = sorted(python.parents[1].glob("lib/*/ensurepip/_bundled/*.whl"))
    seeds = {wheel.name.partition("-")[0]: wheel for wheel in bundled}.values()
    for action, *words in (("install", *seeds), *install.steps):
        options = ("--only-binary", _SLOW_TO_COMPILE) if action == "install" else ()
        if _run("uv", "pip", action, "--python", venv, *options, *words, cwd=folder).returncode:
            return False
    if install.own_file:
        (folder / "cwd" / install.own_file).write_text("x = 1\n")
    return True


def _command(folder: Path) -> tuple[object, ...]:
    return sys.executable, "-m", "compatcheck", "--python", folder / "env", "--lang", "en"


def _alarms(folder: Path, *flags: str) -> list[str]:
    done = _run(*_OFFLINE, *_command(folder), "--format", "json", *flags, cwd=folder / "cwd")
    findings = json.loads(done.stdout)["findings"]
    told = (one for one in findings if one["severity"] != "info")
    return [json.dumps([one["id"], one["message"], one["fix"]]) for one in told]


def _job(install: Draw, folder: Path) -> subprocess.CompletedProcess[str]:
    return _run(*_OFFLINE, folder / "env/bin/python", "-c", install.job, cwd=folder / "cwd")


def fix(install: Draw, folder: Path) -> dict[str, Any]:
    done = _run(*_command(folder), "fix", "--deep", "--yes", cwd=folder / "cwd")
    job = _job(install, folder)
    return {"runs": job.returncode == 0, "said": done.stdout, "log": job.stderr[-3000:]}


def judge(install: Draw, folder: Path, *, deep: bool) -> dict[str, Any]:
    job = _job(install, folder)
    log = job.stderr.replace(str(folder), "")
    names = culprits(log, job.returncode) if job.returncode else []
    said = {"plain": _alarms(folder)}
    if deep:
        said["deep"] = _alarms(folder, "--deep")
    pattern = "|".join(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])" for name in names)
    named = {
        check: any(re.search(pattern, text.lower()) for text in texts)
        for check, texts in said.items()
        if names
    }
    works = job.returncode == 0
    return {"works": works, "names": names, "named": named, "said": said, "log": log[-3000:]}


def summary(records: list[dict[str, Any]]) -> str:
    counts = defaultdict(list)
    for record in records:
        for check, texts in record["said"].items():
            if record["works"]:
                counts[f"{check}: alarms where the job works"].append(bool(texts))
            else:
                counts[f"{check}: names the cause"].append(record["named"].get(check, False))
        if "fix" in record:
            before = "working" if record["works"] else "failing"
            counts[f"fix: a {before} job runs afterwards"].append(record["fix"]["runs"])
    return "\n".join(f"{name} {sum(seen)}/{len(seen)}" for name, seen in sorted(counts.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--plain", action="store_true", help="leave out --deep")
    parser.add_argument("--fix", action="store_true", help="then run `fix`, and the job again")
    parser.add_argument("--keep", type=Path, help="keep the installs and results, and go on there")
    args = parser.parse_args()
    records: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as temporary:
        for number in range(args.count * 4):
            if len(records) == args.count:
                break
            install = draw(args.seed, number)
            folder = (args.keep or Path(temporary)).absolute() / f"{args.seed}-{number}"
            saved = folder / "result.json"
            if not saved.exists():
                shutil.rmtree(folder, ignore_errors=True)
                result = (
                    judge(install, folder, deep=not args.plain) if build(install, folder) else {}
                )
                if result and args.fix:
                    result["fix"] = fix(install, folder)
                saved.write_text(json.dumps(result and {"story": install.story, **result}))
                if not (args.keep and result):
                    shutil.rmtree(folder / "env")
            record = json.loads(saved.read_text())
            if record:
                records.append(record)
                print(folder.name, install.story, "works" if record["works"] else record["named"])
    print(summary(records))


if __name__ == "__main__":
    main()

"""Which Python a job's command line will run."""

from __future__ import annotations

import os
import re
import shutil
from typing import NamedTuple, Sequence

from compatcheck.probes.host import Host, Interpreter
from compatcheck.probes.interpreter import ask

_PYTHON = re.compile(r"(python|pypy)[\d.]*[tw]?")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)
# These start the rest of their command line on this machine, with the same PATH.
_WRAPPERS = re.compile(
    r"env|nohup|nice|ionice|time|timeout|stdbuf|setsid|taskset|numactl|mpirun|mpiexec|xvfb-run"
    r"|nsys|ncu|compute-sanitizer|gdb|strace"
)
# `TOOL run` chooses an environment itself.
_RUNNERS = re.compile(r"uv|poetry|pdm|pipenv|pixi|hatch|conda|mamba|micromamba")
_SAY_EXECUTABLE = ("-c", "import sys; sys.stdout.write(chr(10) + sys.executable)")
_RUNNER_SECONDS = 600.0  # it may first install the project, as it would for the job


class JobPython(NamedTuple):
    executable: str | None
    certain: bool  # False for the Python on PATH, which a shell script may or may not use
    host: Host  # with the variables that `env NAME=VALUE` sets
    script: str | None = None

    def interpreter(self) -> Interpreter:
        """A script's imports start in its own folder, not in the working folder."""
        found = ask(self.host, str(self.executable))._replace(named=True)
        if not self.script or not os.path.isfile(self.script):
            return found
        rest = found.path[1:] if found.path[:1] == (str(self.host.folder),) else found.path
        return found._replace(path=(os.path.dirname(os.path.realpath(self.script)), *rest))


def find_job_python(host: Host, command: Sequence[str]) -> JobPython:
    start = 0
    if _WRAPPERS.fullmatch(_stem(command[0])):
        start = next((i for i, word in enumerate(command) if _starts_python(word)), 0)
        settings = (word.partition("=") for word in command[:start] if _ASSIGNMENT.fullmatch(word))
        host = host._replace(variables={**host.variables, **{k: v for k, _, v in settings}})
    words = command[start:]
    found = _executable(host, words)
    script = next((word for word in words if word.endswith(".py")), None)
    before = words[: words.index(script)] if script else ()
    guess = found or _which(host, "python") or _which(host, "python3")
    return JobPython(guess, bool(found), host, None if {"-m", "-c"} & set(before) else script)


def _stem(word: str) -> str:
    return re.sub(r"\.(exe|bat|cmd)$", "", os.path.basename(word).lower())


def _starts_python(word: str) -> bool:
    named = _PYTHON.fullmatch(_stem(word)) or _RUNNERS.fullmatch(_stem(word))
    return bool(named) and not _ASSIGNMENT.fullmatch(word)


def _which(host: Host, name: str) -> str | None:
    return shutil.which(name, path=host.variables.get("PATH"))


def _executable(host: Host, words: Sequence[str]) -> str | None:
    program, name = _which(host, words[0]), _stem(words[0])
    if not program or _PYTHON.fullmatch(name):
        return program
    if name == "py":  # Windows' launcher: py -3.10
        release = [word for word in words[1:2] if re.match(r"-(\d|V:)", word)]
        return _ask(host, [program, *release])
    if _RUNNERS.fullmatch(name) and "run" in words:
        ends = (
            i for i, word in enumerate(words) if i > words.index("run") and _is_job(words, i, word)
        )
        end = next(ends, None)
        if end is None:
            return None
        python = words[end] if _PYTHON.fullmatch(_stem(words[end])) else "python"
        return _ask(host, [program, *words[1:end], python])
    return _of_script(host, program)


def _is_job(words: Sequence[str], index: int, word: str) -> bool:
    """Whether a runner's own arguments end before this word."""
    if words[index - 1] in ("-p", "--python"):
        return False
    is_first = words[index - 1] == "run" and not word.startswith("-")
    return is_first or word == "-m" or word.endswith(".py") or bool(_PYTHON.fullmatch(_stem(word)))


def _ask(host: Host, python: Sequence[str]) -> str | None:
    finished = host.run([*python, *_SAY_EXECUTABLE], deadline=_RUNNER_SECONDS)
    answer = finished.stdout.strip().rpartition("\n")[2]
    return answer if os.path.isfile(answer) else None


def _of_script(host: Host, program: str) -> str | None:
    """A console script such as `paddleocr`, or a file that starts with `#!`."""
    folder = os.path.dirname(program)
    if host.system == "Windows":
        if os.path.basename(folder).lower() != "scripts":
            return None
        # A venv has its Python in Scripts; conda and a full install have it one folder up.
        places = (os.path.join(one, "python.exe") for one in (folder, os.path.dirname(folder)))
        return next(filter(os.path.isfile, places), None)
    with open(program, "rb") as file:
        first, second = (os.fsdecode(file.readline(4096)) for _ in range(2))
    if not first.startswith("#!"):
        return None
    # For a long path, or one with spaces, pip and uv go through sh on the second line.
    through_sh = re.match(r"""'''exec' (?:"([^"]+)"|'([^']+)'|(\S+))""", second)
    words = filter(None, through_sh.groups()) if through_sh else first[2:].split()
    python = next((word for word in words if _PYTHON.fullmatch(_stem(word))), None)
    return python and _which(host, python)

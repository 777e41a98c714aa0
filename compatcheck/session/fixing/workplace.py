"""The environment that is being changed: its lock, and the programs that run on it."""

from __future__ import annotations

import contextlib
import errno
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Callable, Iterable

from compatcheck.base.errors import InputError
from compatcheck.base.text import Text, printable
from compatcheck.facts.environment import Environment
from compatcheck.fixes.commands import shell_in_use
from compatcheck.fixes.shell import Unquotable
from compatcheck.fixes.tools import Call, Tool, is_plain, named_in
from compatcheck.matrix.entries import Availability
from compatcheck.matrix.loading import Matrix
from compatcheck.probes import inventory
from compatcheck.probes.host import Host, Interpreter
from compatcheck.probes.installer import find_program, find_project
from compatcheck.probes.job.packages import Site
from compatcheck.rules.steps import ImportFirst, Step

# These would send an install to some other place, or run the user's files in the installer.
_DROPPED = (
    *("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_USER", "PIP_PYTHON", "PIP_UPGRADE"),
    *("UV_SYSTEM_PYTHON", "UV_PYTHON", "UV_PROJECT", "UV_WORKING_DIR", "PYTHONPATH"),
)
_WAITING = Text(
    "Another `compatcheck fix` is at work in this environment. Waiting for it.",
    "另一个 `compatcheck fix` 正在处理该环境，等待其结束。",
)


class Workplace:
    def __init__(
        self, host: Host, interpreter: Interpreter, matrix: Matrix, say: Callable[[Text], None]
    ) -> None:
        self.host, self.interpreter, self.matrix, self.say = host, interpreter, matrix, say
        self.project = find_project(host, interpreter, Site(interpreter))
        self.ran: list[str] = []  # the lines that succeeded
        self._lock: IO[bytes] | None = None

    @property
    def folder(self) -> Path:
        """For the lock and the record. Where pip cannot write, it installs for the user alone."""
        prefix, user_site = self.interpreter.prefix, self.interpreter.user_site
        own = user_site and not os.access(prefix, os.W_OK)
        return Path(os.path.dirname(user_site) if user_site and own else prefix, ".compatcheck")

    def lock(self) -> None:
        """Held until `release`, and by an installer that outlives this process."""
        if self._lock:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = open(self.folder / "lock", "ab")  # noqa: SIM115
        if not _try_lock(self._lock):
            self.say(_WAITING)
            while not _try_lock(self._lock):
                time.sleep(0.2)

    def release(self) -> None:
        if self._lock:
            self._lock.close()

    def tool(self, environment: Environment) -> Tool:
        """It names this environment and project in every call, whichever is active."""
        project = str(self.project.folder) if self.project else None
        installer = environment.installer._replace(project=project)
        return Tool(installer, self.interpreter.executable, self.interpreter.prefix)

    def take(self, step: Step, environment: Environment) -> bool:
        if isinstance(step, ImportFirst):
            return self._import_first(step)
        if not all(map(is_plain, named_in(step))):
            return False
        return self.run(self.tool(environment).calls(step), environment)

    def _import_first(self, step: ImportFirst) -> bool:
        folders = inventory.own_folders(self.interpreter)
        writable = [one for one in reversed(folders) if os.access(one, os.W_OK)]
        if not writable or not step.module.replace(".", "_").isidentifier():
            return False
        path = Path(writable[0], step.file_name)
        self.say(Text(f"Writing {path}", f"正在写入 {path}"))
        path.write_text(f"import {step.module}\n", encoding="utf-8")
        self.ran.append(f"# {step.file_name}")
        return True

    def run(self, calls: Iterable[Call], environment: Environment) -> bool:
        """Stops at the first call that fails."""
        return all(self._run(call, _shown(call, environment)) for call in calls)

    def _run(self, call: Call, line: str) -> bool:
        is_python = call[0] == self.interpreter.executable
        program = call[0] if is_python else find_program(self.host, call[0])
        if not program:
            raise InputError(
                f"{call[0]} manages this environment, and is not on the PATH",
                f"该环境由 {call[0]} 管理，但 PATH 中找不到它",
            )
        self.say(Text(f"$ {line}", f"$ {line}"))
        with subprocess.Popen(
            [program, *call[1:]],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # `python -m` would import the user's files from the working folder. uv reads its
            # settings there.
            cwd=self.host.folder if call[0] == "uv" else self.folder,
            env=self._variables(),
            pass_fds=[self._lock.fileno()] if self._lock and sys.platform != "win32" else [],
        ) as child:
            for output in child.stdout or ():
                text = "  " + printable(output.decode(errors="replace").rstrip())
                self.say(Text(text, text))
        if child.returncode == 0:
            self.ran.append(line)
        return child.returncode == 0

    def _variables(self) -> dict[str, str]:
        prefix = self.interpreter.prefix
        # A build of one of these takes a long time, and mostly fails on a Python with no wheel.
        large = [one.id for one in self.matrix.entries("availability", Availability) if one.oldest]
        return {
            "PIP_ONLY_BINARY": ",".join(large),
            "UV_NO_BUILD_PACKAGE": " ".join(large),
            **{name: one for name, one in self.host.variables.items() if name not in _DROPPED},
            **dict.fromkeys(("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT") * bool(self.project), prefix),
            "COMPATCHECK": "off",
            "NO_COLOR": "1",
            "PIP_PREFER_BINARY": "1",  # an older wheel is better than a build that fails
            "PYTHONIOENCODING": "utf-8",
        }


def _shown(call: Call, environment: Environment) -> str:
    with contextlib.suppress(Unquotable):
        return shell_in_use(environment).call(call)
    return printable(" ".join(call))


def _try_lock(file: IO[bytes]) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in (errno.EAGAIN, errno.EACCES, 0):  # Wine gives no number
            raise
        return False
    return True

"""The installed Paddle, read from its files: which copy, which build, and whether it is whole."""

from __future__ import annotations

import ast
import os
import re
import stat
from pathlib import Path
from typing import Iterator, NamedTuple

from compatcheck.base import versions
from compatcheck.facts.environment import Paddle, PaddleImport
from compatcheck.facts.knowledge import UNKNOWN, Fact
from compatcheck.formats.version_module import parse_version_module
from compatcheck.probes.host import Host, Interpreter
from compatcheck.probes.job.packages import Installed, Site, read_file

_VERSION_MODULES = ("version/__init__.py", "version.py")
_DEVICES = {"paddlepaddle": "cpu", "paddlepaddle-tiny": "cpu", "paddlepaddle-dcu": "rocm"}
_FILES_NAMED = 5


class Install(NamedTuple):
    paddle: Paddle | None
    paddle_import: PaddleImport | None
    distributions: tuple[Installed, ...] = ()  # those in the folder of that Paddle


class _Copy(NamedTuple):
    folder: str
    path: str
    kind: str


def find_install(host: Host, interpreter: Interpreter, site: Site) -> Install:
    copies = list(_copies(interpreter, site))
    # A folder without __init__.py is imported only if nothing else answers to the name.
    copies.sort(key=lambda copy: copy.kind == "namespace")
    real = [copy for copy in copies if copy.kind == "paddle"]
    found = None
    if copies:
        first = copies[0]
        hidden = tuple(copy.path for copy in real if copy is not first)
        found = PaddleImport(
            first.path, first.kind, _route(first.folder, host, interpreter), hidden
        )
    listed = site.paddles()
    folder = real[0].folder if real else listed[0].folder if listed else None
    if folder is None:
        return Install(None, found)
    build = _build(Path(folder, "paddle"))
    distributions = tuple(one for one in listed if one.folder == folder) or tuple(
        one for one in listed if _points_elsewhere(one, build)
    )
    paddle = build._replace(
        distributions={one.name: one.version for one in distributions},
        path=os.path.join(folder, "paddle"),
    )
    if site.find("paddle-custom-npu"):
        paddle = paddle._replace(device="npu")
    return Install(paddle, found, distributions)


def _points_elsewhere(installed: Installed, build: Paddle) -> bool:
    """An editable install keeps its metadata in site-packages, and reaches Paddle by a .pth."""
    alone = not os.path.isdir(os.path.join(installed.folder, "paddle"))
    return alone and versions.numbers(installed.version) == versions.numbers(build.version)


def _copies(interpreter: Interpreter, site: Site) -> Iterator[_Copy]:
    """All that answers to `paddle`, in the order of the import system."""
    seen = set()
    for folder in interpreter.path:
        package = os.path.join(folder, "paddle")
        modules = [
            package + suffix for suffix in (".py", ".pyc") if os.path.isfile(package + suffix)
        ]
        if not modules and not os.path.isdir(package):
            continue
        if os.path.realpath(package) in seen:  # lib64 is often a link to lib
            continue
        seen.add(os.path.realpath(package))
        if os.path.isfile(os.path.join(package, "__init__.py")):
            yield _Copy(folder, package, _package_kind(folder, site))
        else:
            yield (
                _Copy(folder, modules[0], "other")
                if modules
                else _Copy(folder, package, "namespace")
            )


def _package_kind(folder: str, site: Site) -> str:
    package = Path(folder, "paddle")
    unrelated = site.in_folder("paddle", folder)
    if unrelated and dict(_record(unrelated)).get("paddle/__init__.py") == _size(
        str(package / "__init__.py")
    ):
        return "unrelated"
    if any(one.folder == folder for one in site.paddles()):
        return "paddle"
    if not any((package / name).is_dir() for name in ("base", "fluid")):
        return "other"
    return "paddle" if any((package / name).exists() for name in _VERSION_MODULES) else "source"


def _route(folder: str, host: Host, interpreter: Interpreter) -> str:
    if folder == interpreter.user_site:
        return "user-site"
    entries = host.variables.get("PYTHONPATH", "").split(os.pathsep)
    if folder in (os.path.abspath(entry) for entry in entries if entry):
        return "PYTHONPATH"
    return (
        "working-folder" if folder in (str(host.folder), interpreter.path[0]) else "site-packages"
    )


def _build(package: Path) -> Paddle:
    for name in _VERSION_MODULES:
        try:
            return parse_version_module((package / name).read_bytes())
        except (OSError, SyntaxError, ValueError):
            continue
    return Paddle()


def _record(installed: Installed) -> Iterator[tuple[str, int]]:
    """The package's files and their sizes. Headers serve only custom operators."""
    record = "\n" + read_file(installed.metadata / "RECORD")
    # RECORD is CSV, but no file of Paddle has a name that needs quotes.
    for name, size in re.findall(r"\n(paddle/(?!include/)[^,]+),[^,]*,(\d+)", record):
        if not name.endswith(".pyc"):
            yield name, int(size)


def _size(path: str) -> int | None:
    try:
        return os.stat(path).st_size
    except OSError:
        return None


def _is_broken(path: str, size: int, recorded: int) -> bool:
    """People patch sources by hand and libraries with patchelf; neither leaves a stump."""
    if not size:
        return True
    if not path.endswith(".py"):
        return size < recorded
    try:
        ast.parse(Path(path).read_bytes())
    except (SyntaxError, ValueError):
        return True
    return False


class _Audit(NamedTuple):
    installed: Installed
    damaged: list[str]
    edited: list[str]
    unreadable: list[str]


def _audit(installed: Installed) -> _Audit:
    audit = _Audit(installed, [], [], [])
    for name, recorded in _record(installed):
        path = f"{installed.folder}/{name}"
        try:
            status = os.stat(path)
        except OSError as error:
            if not isinstance(error, PermissionError):
                audit.damaged.append(name)
            elif _is_needed(path):
                audit.unreadable.append(name)
            continue
        if not status.st_mode & stat.S_IROTH and not os.access(path, os.R_OK):
            audit.unreadable.extend([name] if _is_needed(path) else [])
        elif status.st_size != recorded:
            broken = _is_broken(path, status.st_size, recorded)
            (audit.damaged if broken else audit.edited).append(name)
    return audit


def _is_needed(path: str) -> bool:
    """Whether an import would read this file. Python reads no source whose bytecode it can."""
    folder, name = os.path.split(path)
    if not name.endswith(".py"):
        return ".so" in name or name.endswith((".pyd", ".dll", ".dylib"))
    try:
        cached = os.listdir(os.path.join(folder, "__pycache__"))
    except OSError:
        return True
    own = (one for one in cached if one.startswith(name[:-2]))
    return not any(os.access(os.path.join(folder, "__pycache__", one), os.R_OK) for one in own)


def audit_files(install: Install, paddle: Paddle) -> Paddle:
    """Compare sizes with RECORD. Of wheels that overwrote each other, the whole one is in use."""
    package = paddle.path or ""
    if os.path.isdir(package) and not os.access(package, os.R_OK | os.X_OK):
        return paddle._replace(unreadable_files=("paddle/",))
    audits = [
        _audit(one)
        for one in install.distributions
        if one.folder == os.path.dirname(package) and os.path.exists(one.metadata / "RECORD")
    ]
    if not audits:
        return paddle
    best = min(audits, key=lambda audit: len(audit.damaged) + len(audit.edited))
    name = best.installed.name
    device = _DEVICES.get(name) or name.partition("-")[2]
    # Old version modules do not tell the device, and a ROCm build's looks like a CPU build's.
    told = paddle.device and (paddle.device != "cpu" or device in ("cpu", "gpu"))
    return paddle._replace(
        device=paddle.device if told else device,
        python=_wheel_python(best.installed),
        damaged_files=tuple(sorted(best.damaged, key=len)[:_FILES_NAMED]),
        edited_files=tuple(best.edited[:_FILES_NAMED]),
        unreadable_files=tuple(sorted(best.unreadable, key=len)[:_FILES_NAMED]),
    )


def _wheel_python(installed: Installed) -> Fact[str]:
    tag = re.search(r"^Tag: cp(\d)(\d+)-cp", read_file(installed.metadata / "WHEEL"), re.MULTILINE)
    return f"{tag.group(1)}.{tag.group(2)}" if tag else UNKNOWN

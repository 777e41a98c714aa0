"""Another environment that has Paddle, and that the person more likely means."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator

from compatcheck.probes.host import Host
from compatcheck.probes.projects import around, poetry_mark, projects_in, same_folder

_VENV_NAMES = (".venv", "venv", "env")
_LEVELS = 3


def paddle_nearby(host: Host, prefix: str) -> str | None:
    others = (one for one in _environments(host) if not same_folder(one, prefix))
    return next((str(one) for one in others if has_paddle(one)), None)


def has_paddle(prefix: Path) -> bool:
    sites = [prefix / "Lib/site-packages", *prefix.glob("lib/python*/*-packages")]
    return any(os.path.isfile(site / "paddle/__init__.py") for site in sites)


def _environments(host: Host) -> Iterator[Path]:
    if "JPY_PARENT_PID" in host.variables:
        yield from _kernels(host)
    yield from filter(None, [_path(host, "VIRTUAL_ENV")])
    folders = around(host.folder)
    yield from (folder / name for folder in folders[:_LEVELS] for name in _VENV_NAMES)
    for project in projects_in(folders):
        yield project.folder / ".venv"
        if project.manager == "poetry":
            yield from sorted(_poetry_folder(host).glob(f"*-{poetry_mark(project.folder)}-py*"))
    yield from filter(None, [_path(host, "CONDA_PREFIX")])


def _path(host: Host, variable: str) -> Path | None:
    return Path(host.variables[variable]) if host.variables.get(variable) else None


def _kernels(host: Host) -> Iterator[Path]:
    """A notebook's `!` starts a shell that knows nothing of the kernel's environment."""
    import contextlib

    import psutil

    for process in psutil.Process(host.job or None).parents():
        with contextlib.suppress(psutil.Error):
            words = process.cmdline()
            if any("ipykernel" in word for word in words[1:]) and os.path.isabs(words[0]):
                folder = Path(words[0]).parent
                yield folder.parent if folder.name in ("bin", "Scripts") else folder


def _poetry_folder(host: Host) -> Path:
    home = Path(os.path.expanduser("~"))
    usual = {
        "Windows": (_path(host, "LOCALAPPDATA") or home) / "pypoetry/Cache",
        "Darwin": home / "Library/Caches/pypoetry",
    }.get(host.system, (_path(host, "XDG_CACHE_HOME") or home / ".cache") / "pypoetry")
    cache = _path(host, "POETRY_CACHE_DIR") or usual
    return _path(host, "POETRY_VIRTUALENVS_PATH") or cache / "virtualenvs"

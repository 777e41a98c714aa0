"""The orders in which Windows tries folders for a DLL, followed by reading files."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Sequence

from compatcheck.base import versions
from compatcheck.facts.environment import Paddle
from compatcheck.formats.pe import Pe
from compatcheck.probes.host import Host, Interpreter
from compatcheck.probes.loader.search import Place, first_file
from compatcheck.probes.paddle.native_files import UNREADABLE, matching, reading, text_of

_API_SETS = ("api-ms-", "ext-ms-")  # names that Windows resolves without a file


def path_folders(host: Host) -> list[Path]:
    entries = host.variables.get("PATH", "").split(";")
    return [host.folder / entry.strip('"') for entry in entries if entry]


def pip_folders(site: Path) -> list[Path]:
    """Where NVIDIA's packages keep their DLLs. Those of CUDA 13 lie a level deeper."""
    return [*matching(site / "nvidia", "*/bin"), *matching(site / "nvidia", "*/bin/x86_64")]


def _preloaded(package: Path) -> list[Place]:
    """The folder of CUDA 13's packages counts only where Paddle's import names it."""
    source = text_of(package / "__init__.py")
    named = re.search(r"cu13|bin\W{1,9}x86_64", source)
    return [
        Place(folder, "pip" if folder.name == "bin" else "add_dll_directory")
        for folder in pip_folders(package.parent)
        if named or folder.name == "bin"
    ]


def import_uses_path(interpreter: Interpreter) -> bool:
    """From Python 3.8 on, PATH is not searched for the DLLs that a compiled module imports."""
    return versions.major_minor(interpreter.version) < (3, 8)


class WindowsSearch:
    def __init__(self, host: Host, interpreter: Interpreter, paddle: Paddle) -> None:
        self._machine = interpreter.machine
        package, base = Path(paddle.path or ""), Path(interpreter.base_prefix)
        windows = Path(host.variables.get("SYSTEMROOT") or "C:/Windows")
        # A 32-bit process sees the real System32 under the name Sysnative.
        native = windows / "Sysnative"
        self._system = native if os.path.isdir(native) else windows / "System32"
        # A venv's python.exe only starts the base one, whose folder is the program's.
        first = [Place(base, "python"), Place(self._system, "system")]
        bundled = Place(package / "libs", "paddle")  # the import puts it first on PATH
        # Such a build loads all DLLs of these packages on import, and a loaded DLL always wins.
        preloaded = _preloaded(package) if paddle.pip_cuda else []
        self._standard = [
            *preloaded,
            *first,
            Place(windows, "system"),
            Place(host.folder, "working-folder"),
            bundled,
            *(Place(folder, "PATH") for folder in path_folders(host)),
        ]
        usual = self._standard if import_uses_path(interpreter) else [bundled, *first, *preloaded]
        # conda's Python adds this folder for imports. Paddle's own loading needs it on PATH.
        self._on_import = [*usual, Place(base / "Library/bin", "conda")]

    def candidates(self, name: str) -> list[Place]:
        return self._along(self._standard, name)

    def file_in(self, folder: Path, name: str) -> Path:
        # Import tables spell names in any case, and a folder can be set to mind the case.
        lower = folder / name.lower()
        return lower if name != lower.name and os.path.isfile(lower) else folder / name

    def is_passed_over(self, path: Path) -> bool:
        if not os.path.isfile(path):
            return True
        if path.parent == self._system:
            return False  # on ARM these serve x86-64 programs too, whatever their header says
        try:
            with reading(path) as reader:
                return Pe(reader).machine not in (self._machine, None)
        except UNREADABLE:
            return False

    def needed(self, path: Path) -> Sequence[str]:
        with reading(path) as reader:
            return [name for name in Pe(reader).imports() if not name.lower().startswith(_API_SETS)]

    def find_for(self, library: Path, name: str) -> Path | None:
        # LoadLibrary does not look in the folder of the DLL that calls it.
        found = first_file(self, self.candidates(name))
        return found.path if found else None

    def missing_on_import(self, module: Path) -> tuple[str, ...]:
        """The DLLs that Python would not find for a module. Raises one of UNREADABLE."""
        folders = [Place(module.parent, "paddle"), *self._on_import]
        missing, seen, waiting = [], set(), [module]
        while waiting:
            for name in self.needed(waiting.pop()):
                if name.lower() in seen:
                    continue
                seen.add(name.lower())
                found = first_file(self, self._along(folders, name))
                if found is None:
                    missing.append(name)
                elif found.via not in ("system", "python"):
                    waiting.append(found.path)
        return tuple(missing)

    def _along(self, folders: Sequence[Place], name: str) -> list[Place]:
        return [Place(self.file_in(folder, name), via) for folder, via in folders]

"""This checkout as users get it: an sdist, and the wheel that is built from that."""

from __future__ import annotations

import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from tests.real import lab
from tests.real.overlay import ROOT, site_packages

_SCRATCH = tempfile.TemporaryDirectory()


@lru_cache(maxsize=None)
def built() -> dict[str, Path]:
    subprocess.run(["uv", "build", "--quiet", "--out-dir", _SCRATCH.name, ROOT], check=True)
    folder = Path(_SCRATCH.name)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def install(venv: Path, *more: str, beside: Path | None = None, python: str = "3.11") -> Path:
    """The Python of a new venv with the wheel, and with links to all the packages of `beside`."""
    base = beside / "bin/python" if beside else lab.interpreter(python)
    subprocess.run([base, "-m", "venv", "--without-pip", venv], check=True)
    for entry in site_packages(beside).iterdir() if beside else ():
        if entry.name != "__pycache__":  # the installer writes there
            (site_packages(venv) / entry.name).symlink_to(entry)
    uv = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", venv / "bin/python"]
    subprocess.run([*uv, built()["wheel"], *more], check=True)
    return venv / "bin/python"

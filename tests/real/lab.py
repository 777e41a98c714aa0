"""Real Python environments with real wheels, built once and kept between test runs.

They lie under $COMPATCHECK_LAB, by default in the user's cache. All tests share them, so a test
must not change one.
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Callable


def folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("COMPATCHECK_LAB") or cache / "compatcheck-lab").absolute()


def interpreter(version: str) -> Path:
    """A Python such as "3.11" or "2.7", from pyenv's versions or else from PATH."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for installed in sorted(pyenv.glob(f"versions/{version}.*/bin/python")):
        return installed
    on_path = shutil.which(f"python{version}")
    if on_path is None:
        raise FileNotFoundError(f"this test needs Python {version}, from pyenv or on PATH")
    return Path(on_path)


def venv(name: str, python: str, *pip_steps: str) -> Path:
    """The folder of a venv of that Python version. Each step is arguments to `pip install`."""

    def build(path: Path) -> None:
        if python.startswith("2."):
            # The last virtualenv that can serve Python 2, which has no venv module.
            tools = venv("virtualenv", "3.11", "virtualenv<20.22")
            _run(tools / "bin/python", "-m", "virtualenv", "-p", interpreter(python), path)
        else:
            _run(interpreter(python), "-m", "venv", path)
        for step in pip_steps:
            _run(path / "bin/python", "-m", "pip", "install", "--no-compile", *shlex.split(step))

    return _built_once(name, "\n".join([python, *pip_steps]), build)


def gpu_262() -> Path:
    return venv("gpu-262", "3.11", "numpy==1.26.4 paddlepaddle-gpu==2.6.2")


def cpu_331() -> Path:
    return venv("cpu-331", "3.12", "paddlepaddle==3.3.1")


def gpu_252_numpy2() -> Path:
    """As pip resolves it: with NumPy 2, under which it gives wrong numbers."""
    return venv("gpu-252-numpy2", "3.11", "paddlepaddle-gpu==2.5.2")


def cuda_libraries() -> Path:
    """A folder that holds nvidia/cudnn/lib and nvidia/cublas/lib, as pip lays them out."""
    wheels = ["nvidia-cudnn-cu11==8.9.6.50", "nvidia-cublas-cu11==11.11.3.6"]

    def build(path: Path) -> None:
        _run(interpreter("3.11"), "-m", "pip", "install", "--no-deps", "--target", path, *wheels)

    return _built_once("cuda-libraries", "\n".join(wheels), build)


def _built_once(name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    # Not at the top: pytest also collects this package on Windows, where it runs none of it.
    import fcntl

    path = folder() / name
    # A venv cannot be moved into place when it is whole, so a last file says that it is.
    finished = path / ".recipe"
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(folder() / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists() or finished.read_text() != recipe:
            shutil.rmtree(path, ignore_errors=True)
            build(path)
            finished.write_text(recipe)
    return path


def _run(*argv: str | Path) -> None:
    # The caller's packages must not satisfy a requirement of the new environment.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(argv, env=variables, check=True)

"""Paddle's version module, parsed and never run."""

from __future__ import annotations

import ast
import contextlib

from compatcheck.facts.environment import Paddle
from compatcheck.facts.knowledge import UNKNOWN, Fact

# Builds for other hardware name their toolkit as the GPU build names CUDA.
_ACCELERATORS = {
    "xpu": ("xpu_version", "xpu_xre_version"),
    "rocm": ("hip_version", "rocm_version"),
}


def parse_version_module(source: bytes) -> Paddle:
    """The build facts that the module states. Raises SyntaxError or ValueError if damaged."""
    literals: dict[str, object] = {}
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            with contextlib.suppress(ValueError, TypeError):
                literals[statement.targets[0].id] = ast.literal_eval(statement.value)

    def text(name: str) -> Fact[str]:
        value = literals.get(name, UNKNOWN)
        if value is UNKNOWN:
            return UNKNOWN
        return value if isinstance(value, str) and value not in ("False", "None", "") else None

    cuda = text("cuda_version")
    device: Fact[str] = "gpu" if cuda else "cpu" if cuda is None else UNKNOWN
    for accelerator, names in _ACCELERATORS.items():
        if not cuda and any(map(text, names)):
            device = accelerator
    archs = literals.get("compiled_cuda_archs")
    listed = cuda and archs and isinstance(archs, list)
    return Paddle(
        version=text("full_version") or UNKNOWN,
        device=device,
        cuda=cuda,
        cudnn=text("cudnn_version"),
        gpu_archs=tuple(f"sm_{one}" for one in archs) if listed else UNKNOWN,  # type: ignore[attr-defined]
        commit=text("commit"),
        # CPU wheels say ON too.
        pip_cuda=text("with_pip_cuda_libraries") == "ON" if cuda else UNKNOWN,
    )

"""What the `.post117` of an older GPU wheel says about its CUDA."""

from __future__ import annotations

from compatcheck.base import versions
from compatcheck.facts.environment import Paddle
from compatcheck.matrix.loading import Matrix


def suffix_of(paddle: Paddle) -> str | None:
    """The GPU wheel's `.post117`; empty if it has none, None if its version is not known."""
    version = versions.parse(paddle.distributions.get("paddlepaddle-gpu"))
    if version is None:
        return None
    return f".post{version.post}" if version.is_postrelease else ""


def cuda_of_suffix(paddle: Paddle, matrix: Matrix) -> str | None:
    """The last digit is cuDNN's major in 1.x, and CUDA's minor from 2.0."""
    digits = (suffix_of(paddle) or "")[len(".post") :]
    release = versions.numbers(paddle.version or paddle.distributions.get("paddlepaddle-gpu"))
    cuda = f"{digits[:-1]}.{0 if release[:1] == (1,) else digits[-1:]}"
    return cuda if digits and any(one.id == cuda for one in matrix.cuda_releases) else None

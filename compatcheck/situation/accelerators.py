"""Which accelerator other than an NVIDIA card a Paddle, a machine or a job is for."""

from __future__ import annotations

import re

from compatcheck.base import versions
from compatcheck.base.text import Text
from compatcheck.facts.environment import Environment, Paddle
from compatcheck.matrix.gpu_entries import Accelerator, JetPack
from compatcheck.matrix.loading import Matrix

_GUIDES = "https://github.com/PaddlePaddle/docs/tree/46ceb37d5/docs/hardware_support"
_PLUGIN = re.compile(r"paddle-custom-([a-z0-9-]{1,20})")


def known_accelerators(matrix: Matrix) -> tuple[Accelerator, ...]:
    return matrix.entries("accelerator", Accelerator)


def named_accelerator(name: str | None, matrix: Matrix) -> Accelerator | None:
    if name in (None, "auto", "cpu", "gpu"):
        return None
    known = known_accelerators(matrix)
    return next((one for one in known if name in (one.id, *one.aliases)), None)


def installed_accelerator(environment: Environment, matrix: Matrix) -> Accelerator | None:
    """The one that Paddle is built for, or has a plug-in for, even if the matrix lacks it."""
    paddle = environment.paddle or Paddle()
    if paddle.device and paddle.device not in ("cpu", "gpu"):
        found = named_accelerator(paddle.device, matrix)
        return found or _unlisted(paddle.device, environment)
    plugins = [
        name for name, one in environment.packages.items() if one and name.startswith("paddle-")
    ]
    if paddle.device == "gpu" or not plugins:
        return None
    for accelerator in known_accelerators(matrix):
        if any(name in plugins for name in accelerator.distributions):
            return accelerator
    match = next(filter(None, map(_PLUGIN.fullmatch, plugins)), None)
    return _unlisted(match.group(1), environment) if match and match.group(1) != "cpu" else None


def _unlisted(device: str, environment: Environment) -> Accelerator:
    plugin = bool(environment.packages.get(f"paddle-custom-{device}"))
    distribution = f"paddle-custom-{device}" if plugin else f"paddlepaddle-{device}"
    name = Text(device.upper(), device.upper())
    return Accelerator(device, name, (distribution,), (_GUIDES,), plugin=plugin)


def present_accelerator(environment: Environment, matrix: Matrix) -> Accelerator | None:
    """The one whose cards the machine has."""
    names = (name for name, state in environment.accelerators.items() if state.cards)
    return named_accelerator(next(names, None), matrix)


def build_of(accelerator: Accelerator) -> str:
    return accelerator.build or accelerator.id


def plugin_version(environment: Environment, accelerator: Accelerator) -> str | None:
    return next(filter(None, map(environment.packages.get, accelerator.distributions)), None)


def jetpack_of(environment: Environment, matrix: Matrix) -> JetPack | None:
    """By the L4T release, or else by the CUDA toolkit that came with it."""
    jetpacks, l4t = matrix.entries("jetpack", JetPack), environment.os.l4t
    if l4t:
        fits = (one for one in jetpacks if versions.fit(l4t, one.l4t) is versions.Fit.YES)
    else:
        toolkit = environment.libraries.get("toolkit")
        major = versions.numbers(toolkit and toolkit.version)[:1]
        fits = (one for one in jetpacks if versions.numbers(one.cuda) == major)
    return next(fits, None)

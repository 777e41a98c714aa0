"""Which of the catalogue's wheels an installed Paddle may be."""

from __future__ import annotations

from typing import Callable, NamedTuple

from compatcheck.base import versions
from compatcheck.facts.environment import Environment, Paddle
from compatcheck.facts.findings import Severity
from compatcheck.matrix.entries import Wheel
from compatcheck.matrix.loading import Matrix
from compatcheck.matrix.suffixes import suffix_of
from compatcheck.situation.accelerators import installed_accelerator
from compatcheck.situation.nvidia import nvidia_limits


class Builds(NamedTuple):
    possible: tuple[Wheel, ...] = ()
    likely: tuple[Wheel, ...] = ()  # those of them that the machine's other facts point to

    def severity(self, key: str, fails: Callable[[Wheel], bool]) -> Severity | None:
        """An error if a fault holds for every possible build; a warning if for most likely ones."""
        if 3 * sum(map(fails, self.likely)) <= 2 * len(self.likely):
            return None
        certain = all(map(fails, self.possible))
        guessed = any(wheel.is_assumed(key) for wheel in self.possible)
        return "error" if certain and not guessed else "warning"

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(url for wheel in self.likely for url in wheel.sources))[:3]


def possible_builds(environment: Environment, device: str | None, matrix: Matrix) -> Builds:
    paddle, os = environment.paddle, environment.os
    if not paddle:
        return Builds()
    if paddle.version and versions.parse(paddle.version):
        wheels = matrix.wheels_of(paddle.version)
    else:
        released = (one for one in matrix.wheels if not versions.is_develop(one.releases[0]))
        wheels = tuple(released) if paddle.cuda else ()
    # Whoever wants the GPU has a GPU build, or has a worse fault than any that a build explains.
    built_for = paddle.device or ("gpu" if device == "gpu" else None)
    accelerator = installed_accelerator(environment, matrix)
    if accelerator and accelerator.plugin:
        built_for = "cpu"
    possible = tuple(
        wheel
        for wheel in wheels
        if wheel.system == (os.system or wheel.system)
        and wheel.machine == (os.machine or wheel.machine)
        and wheel.device == (built_for or wheel.device)
        and versions.agree(paddle.cuda, wheel.cuda)
    )
    likely = possible
    for hint in _hints(environment, paddle, matrix):
        likely = tuple(filter(hint, likely)) or likely
    return Builds(possible, likely)


def _hints(
    environment: Environment, paddle: Paddle, matrix: Matrix
) -> list[Callable[[Wheel], bool]]:
    """Signs of one build or another, strongest first. None is proof: people drop suffixes."""
    toolkit = environment.libraries.get("toolkit")
    cuda = versions.major_minor(toolkit and toolkit.version)
    suffix = suffix_of(paddle)
    capabilities = {gpu.capability for gpu in environment.gpus or ()}
    on_server = capabilities and capabilities & {*nvidia_limits(matrix).data_centre_capabilities}
    return [
        lambda wheel: wheel.machine != "aarch64",
        lambda wheel: wheel.system == "Linux" or not on_server,
        lambda wheel: not cuda or wheel.pip_cuda or versions.numbers(wheel.cuda)[:1] == cuda[:1],
        lambda wheel: wheel.suffix == suffix,
        # Even a wheel that brings its CUDA is mostly chosen to match the toolkit.
        lambda wheel: bool(cuda) and versions.major_minor(wheel.cuda) == cuda,
        lambda wheel: wheel.instructions is not None,
    ]

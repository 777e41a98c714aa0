"""Which wheel suits a machine: each candidate is put in place on paper, and the rules judge it."""

from __future__ import annotations

from typing import Collection, Iterable, Iterator, NamedTuple, Sequence

from compatcheck.base import versions
from compatcheck.facts.environment import Environment, NativeCore, Paddle
from compatcheck.facts.gpus import Library
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.fixes.pins import brought_by_pip, without_wheels
from compatcheck.matrix.entries import Device, Wheel
from compatcheck.rules.base import Raised
from compatcheck.rules.engine import judge
from compatcheck.situation.builds import Builds
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import Situation, has_nvidia_gpu, situate

_FROM_SYSTEM = ("libcuda", "libGL", "libstdc++", "libgomp", "msvc-runtime")
_FROM_NVIDIA = ("cudnn", "cublas", "nccl", "zlibwapi", "toolkit")
# Installing the same wheel again mends only these.
_CURED_BY_REINSTALL = (
    "paddle-damaged",
    "paddle-doubled",
    "paddle-shadowed",
    "python-unsupported",
    "wrong-architecture",
)


class Candidate(NamedTuple):
    wheel: Wheel
    release: str

    @property
    def paddle(self) -> Paddle:
        wheel = self.wheel
        stated = wheel.gpu_archs and not wheel.is_assumed("gpu_archs")
        return Paddle(
            distributions={wheel.distribution: self.release + wheel.suffix},
            version=self.release,
            device=wheel.device,
            cuda=wheel.cuda,
            cudnn=wheel.cudnn,
            gpu_archs=wheel.gpu_archs if stated else UNKNOWN,
            pip_cuda=wheel.pip_cuda if wheel.device == "gpu" else UNKNOWN,
        )


class Outcome(NamedTuple):
    """What would be wrong with a candidate installed."""

    candidate: Candidate
    pinned: tuple[Raised, ...]  # mended by installing another version of some package
    remaining: tuple[Raised, ...]
    doubts: int  # things that it needs, and that are not known to be there

    @property
    def obstacles(self) -> list[Raised]:
        """The errors that another wheel might avoid."""
        errors = (one for one in self.remaining if one.problem.severity == "error")
        return [one for one in errors if one.problem.cure.paddle is not None]

    @property
    def cost(self) -> tuple[int, int, int]:
        severities = [one.problem.severity for one in self.remaining]
        return severities.count("error"), severities.count("warning"), self.doubts

    def cures(self, raised: Raised) -> bool:
        # A fault that shrinks to a note is cured, unless it was only a note before.
        noted = raised.problem.severity == "info"
        left = (one for one in (*self.remaining, *self.pinned) if one.rule.id == raised.rule.id)
        stays = any(noted or one.problem.severity != "info" for one in left)
        return not stays and _in_range(self.candidate, raised)


def _in_range(candidate: Candidate, raised: Raised) -> bool:
    return versions.fit(candidate.release, raised.problem.cure.paddle or "") is versions.Fit.YES


def candidates(situation: Situation, device: Device, wheels: Iterable[Wheel]) -> list[Candidate]:
    """The released wheels that pip would install here, newest first."""
    environment = situation.environment
    system, python = environment.os.system, environment.python
    if python.bits == 32:
        return []
    machine = environment.os.machine or ("arm64" if system == "Darwin" else "x86_64")
    found = [
        Candidate(wheel, release)
        for wheel in wheels
        if wheel.offered and (wheel.device, wheel.machine) == (device, machine)
        # With the system unknown, only a command that is the same everywhere can be given.
        if wheel.system == (system or "Linux")
        and (system or "/linux/" not in "".join(wheel.install))
        if any(versions.agree(python.version, one) for one in wheel.python)
        for release in wheel.releases
        if not versions.is_develop(release)
    ]
    return sorted(
        found,
        key=lambda one: (versions.numbers(one.release), _cuda_preference(one.wheel, environment)),
        reverse=True,
    )


def _cuda_preference(wheel: Wheel, environment: Environment) -> tuple[int, ...]:
    """The newest CUDA that the driver fully supports; failing that, the oldest."""
    cuda = versions.major_minor(wheel.cuda)
    if cuda <= versions.major_minor(environment.driver and environment.driver.cuda):
        return (1, *cuda)
    return (0, *(-number for number in cuda))


def installed(situation: Situation, candidate: Candidate) -> Environment:
    """The Environment as it would be after installing the candidate."""
    environment, wheel, old = situation.environment, candidate.wheel, situation.paddle
    lacking = {*(old.core.missing_libraries or ())}
    lacking |= {name for name, library in environment.libraries.items() if library is None}
    if "cudart" in lacking:
        lacking.add(f"libcudart.so.{old.cuda}")
        lacking |= {name for name in wheel.links if "cudart" in name and not old.cuda}
    unmet = tuple(name for name in wheel.links if name in lacking)
    kept = _FROM_SYSTEM if wheel.pip_cuda else (*_FROM_SYSTEM, *_FROM_NVIDIA)
    libraries = {key: one for key, one in environment.libraries.items() if key in kept}
    if old.pip_cuda:  # what it found came with it
        libraries.update({key: None for key in ("cudnn", "cublas") if key in libraries})
    packages = {**environment.packages}
    packages.update(
        {
            name: newest
            for name, newest in brought_by_pip(situation).items()
            if not packages.get(name)
        }
    )
    if versions.fit(environment.python.version or "", "<3.12") is not versions.Fit.YES:
        packages.setdefault("setuptools", None)  # a fresh environment has none
    return environment._replace(
        paddle=candidate.paddle._replace(
            path=old.path, core=NativeCore(missing_libraries=unmet or UNKNOWN)
        ),
        paddle_import=UNKNOWN,
        libraries=libraries,
        packages=packages,
        requirements={},
        trials=(),
    )


def try_out(situation: Situation, candidate: Candidate, ignore: Collection[str]) -> Outcome:
    # A doubt that is only a warning on an installed wheel is reason enough not to suggest one.
    wheel = candidate.wheel._replace(basis={"default": "documented"})
    environment = installed(situation, candidate)
    imagined = situate(environment, Intent(wheel.device), situation.matrix)._replace(
        workloads=situation.workloads, builds=Builds((wheel,), (wheel,))
    )
    pinned: list[Raised] = []
    remaining: list[Raised] = []
    # pip brings Paddle's declared dependencies with it.
    for raised in judge(imagined, {*ignore, "dependency-missing"}).raised:
        pins = raised.problem.cure.install if raised.problem.severity != "info" else ()
        mended = pins and not without_wheels(pins, situation)
        (pinned if mended else remaining).append(raised)
    cublas = versions.numbers((environment.libraries.get("cublas") or Library()).version)
    other_cublas = bool(cublas and wheel.cuda) and cublas[0] != versions.numbers(wheel.cuda)[0]
    unusual = [name for name in wheel.links if not name.startswith("libcuda.")]
    withdrawn = wheel.device == "cpu" and bool(wheel.install)  # from PyPI
    doubts = len(unusual) + other_cublas + withdrawn
    return Outcome(candidate, tuple(pinned), tuple(remaining), doubts)


def is_installed(situation: Situation, candidate: Candidate) -> bool:
    same_release = versions.agree(situation.paddle.version, candidate.release)
    return same_release and candidate.wheel in situation.builds.likely


def _devices(situation: Situation) -> Iterator[Device]:
    """A job on the CPU is no reason to take the GPU build from a machine with a GPU."""
    paddle = situation.paddle
    has_gpu_build = paddle.device == "gpu" or "paddlepaddle-gpu" in paddle.distributions
    keep = has_gpu_build or situation.device is None
    if situation.device == "gpu" or (keep and has_nvidia_gpu(situation.environment)):
        yield "gpu"
    if situation.device != "gpu":
        yield "cpu"


def _distance(situation: Situation, candidate: Candidate) -> tuple[object, ...]:
    """The same release first, then the nearest newer, then the nearest older."""
    paddle, release = situation.paddle, versions.numbers(candidate.release)
    downwards = tuple(-number for number in release)
    other_cuda = not (paddle.cuda and versions.agree(paddle.cuda, candidate.wheel.cuda))
    if not any(versions.numbers(paddle.version)):
        return 0, downwards, other_cuda
    if versions.agree(paddle.version, candidate.release):
        return 0, downwards, not is_installed(situation, candidate), other_cuda
    if release > versions.numbers(paddle.version):
        return 1, release[:2], downwards, other_cuda  # of a series, its last patch
    return 2, downwards, other_cuda


def smallest_change(
    situation: Situation,
    targets: Sequence[Raised],
    raised: Sequence[Raised],
    ignore: Collection[str],
) -> Outcome | None:
    """The nearest wheel that cures the targets, or as many as any wheel does."""
    if situation.paddle.device not in ("cpu", "gpu", UNKNOWN, None):
        return None
    beyond_wheels = {one.rule.id for one in raised if one.problem.cure.paddle is None}
    for device in _devices(situation):
        partial: list[tuple[int, Outcome]] = []
        for option in _options(situation, device, targets):
            outcome = try_out(situation, option, ignore)
            cured = sum(map(outcome.cures, targets))
            if cured and not outcome.obstacles:
                faults = {
                    one.rule.id for one in outcome.remaining if one.problem.severity != "info"
                }
                if cured == len(targets) and faults <= beyond_wheels and not outcome.doubts:
                    return outcome
                partial.append((cured, outcome))
        if partial:
            return min(partial, key=lambda one: (-one[0], one[1].cost))[1]
    return None


def _options(
    situation: Situation, device: Device, targets: Sequence[Raised]
) -> Iterator[Candidate]:
    """Nearest first: those in the range of every target's cure, then those in the range of some."""
    reinstall_helps = all(one.rule.id in _CURED_BY_REINSTALL for one in targets)
    ranges = {one.problem.cure.paddle or "" for one in targets}

    def nearest(wheels: Iterable[Wheel]) -> list[tuple[list[bool], Candidate]]:
        found = sorted(
            candidates(situation, device, wheels), key=lambda one: _distance(situation, one)
        )
        return [
            ([_in_range(one, target) for target in targets], one)
            for one in found
            if reinstall_helps or not is_installed(situation, one)
        ]

    yield from (one for fits, one in nearest(situation.matrix.wheels_within(ranges)) if all(fits))
    if len(ranges) > 1:
        yield from (
            one for fits, one in nearest(situation.matrix.wheels) if any(fits) and not all(fits)
        )

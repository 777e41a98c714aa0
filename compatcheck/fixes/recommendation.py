"""`compatcheck recommend`: the newest wheel that suits a machine, and why no newer one does."""

from __future__ import annotations

from typing import Any, Iterator, NamedTuple, Sequence

from compatcheck.base import versions
from compatcheck.base.text import Language, Text, sentences
from compatcheck.facts.environment import Environment, Paddle
from compatcheck.facts.findings import header
from compatcheck.facts.gpus import Driver
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.facts.records import encode
from compatcheck.fixes.commands import commands as lines
from compatcheck.fixes.planning import install_commands, pins_of, system_needs, wheel_name
from compatcheck.fixes.shell import Shell
from compatcheck.fixes.solver import Outcome, candidates, is_installed, try_out
from compatcheck.fixes.vendor_recommendation import vendor_recommendation
from compatcheck.matrix.entries import Device
from compatcheck.matrix.loading import Matrix
from compatcheck.rules.base import Raised, listed
from compatcheck.rules.engine import judge
from compatcheck.rules.platform import NO_PLATFORM
from compatcheck.rules.vendors import needs_vendor
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import Situation, has_nvidia_gpu, situate


class Recommendation(NamedTuple):
    wheel: Paddle | None
    commands: tuple[str, ...]
    reasons: tuple[str, ...]  # the first is the verdict
    matrix_date: str

    def to_dict(self) -> dict[str, Any]:
        return {
            **header(self.matrix_date),
            "wheel": encode(self.wheel),
            "commands": list(self.commands),
            "reasons": list(self.reasons),
        }


def recommend(
    environment: Environment, intent: Intent, matrix: Matrix, language: Language = "en"
) -> Recommendation:
    wanted = situate(environment, intent, matrix)
    if needs_vendor(wanted):
        (verdict, steps, wheel), left = vendor_recommendation(wanted)
        said = tuple(one.say(language) for one in (verdict, *left))
        return Recommendation(wheel, lines(steps, environment), said, matrix.date)
    device: Device = "gpu" if (intent.device or _evident_device(environment)) == "gpu" else "cpu"
    situation = situate(environment, intent._replace(device=device), matrix)
    outcomes = _outcomes(situation, device)
    best = _best(outcomes)
    if best is None:
        reasons = (one.say(language) for one in _what_to_change(situation, device, outcomes))
        return Recommendation(None, (), tuple(reasons), matrix.date)
    candidate, pins = best.candidate, pins_of(best.pinned)
    name = wheel_name(candidate)
    sound = not any(one.problem.cure.paddle == "" for one in judge(situation).raised)
    if (
        situation.builds.likely == (candidate.wheel,)
        and is_installed(situation, candidate)
        and sound
    ):
        verdict = Text(f"Keep {name.en}, which is installed.", f"保留已安装的 {name.zh} 即可。")
        commands = [Shell.of(situation.environment).pip("install", *pins)] if pins else []
    else:
        verdict = sentences(
            [Text(f"Install {name.en}.", f"请安装 {name.zh}。"), system_needs(candidate)]
        )
        commands = install_commands(candidate, pins, situation)
    texts = [
        verdict,
        *_passed_over(outcomes[: outcomes.index(best)], best),
        *map(_pin_reason, best.pinned),
        *(_left_over(one) for one in _faults(best)),
        *_assumptions(situation, device),
    ]
    reasons = (one.say(language) for one in texts)
    return Recommendation(candidate.paddle, tuple(commands), tuple(reasons), matrix.date)


def _evident_device(environment: Environment) -> Device:
    undescribed = environment.gpus is UNKNOWN and environment.driver is UNKNOWN
    has_gpu_build = bool(environment.paddle and environment.paddle.device == "gpu")
    return "gpu" if has_nvidia_gpu(environment) or (undescribed and has_gpu_build) else "cpu"


def _outcomes(situation: Situation, device: Device) -> list[Outcome]:
    """Newest first, down to the first wheel that leaves nothing to wish for."""
    outcomes = []
    for candidate in candidates(situation, device, situation.matrix.wheels):
        outcomes.append(try_out(situation, candidate, ()))
        if not any(outcomes[-1].cost):
            break
    return outcomes


def _faults(outcome: Outcome) -> list[Raised]:
    return [one for one in outcome.remaining if one.problem.severity != "info"]


def _blockers(outcome: Outcome) -> list[Raised]:
    """Errors that rule a wheel out: its own, and those that leave any wheel nothing to run on."""
    hopeless = (
        one
        for one in _faults(outcome)
        if one.problem.severity == "error" and one.rule.area in ("driver", "os", "python")
    )
    return [*outcome.obstacles, *hopeless]


def _best(outcomes: Sequence[Outcome]) -> Outcome | None:
    feasible = [one for one in outcomes if not _blockers(one)]
    return min(feasible, key=lambda one: one.cost, default=None)


def _passed_over(newer: Sequence[Outcome], best: Outcome | None) -> Iterator[Text]:
    """One line for each reason, with the wheels that it rules out."""
    shared = {one.rule.id for one in _faults(best)} if best else set()
    by_reason: dict[str, tuple[Text, list[Outcome]]] = {}
    for outcome in newer:
        own = _blockers(outcome) or [one for one in _faults(outcome) if one.rule.id not in shared]
        if own:
            rule, problem = own[0]
            reason = problem.message if "{" in rule.summary.en else rule.summary
            by_reason.setdefault(rule.id, (reason, []))[1].append(outcome)
        else:
            reason = Text(
                "It needs libraries that may not be here.", "它需要的库在本机不一定存在。"
            )
            by_reason.setdefault("", (reason, []))[1].append(outcome)
    for reason, outcomes in by_reason.values():
        wheels = _summarise(outcomes)
        yield Text(f"Not {wheels}: {reason.en}", f"不选 {wheels}：{reason.zh}")


def _summarise(outcomes: Sequence[Outcome]) -> str:
    by_cuda: dict[str | None, list[str]] = {}
    for outcome in outcomes:
        by_cuda.setdefault(outcome.candidate.wheel.cuda, []).append(outcome.candidate.release)
    return "; ".join(
        (listed(reversed(releases)) if len(releases) < 4 else f"{releases[-1]} - {releases[0]}")
        + (f" (CUDA {cuda})" if cuda else "")
        for cuda, releases in by_cuda.items()
    )


def _pin_reason(raised: Raised) -> Text:
    pins = listed(raised.problem.cure.install)
    return Text(
        f"{pins} is installed with it, to avoid {raised.rule.id}.",
        f"同时安装 {pins}，以避免 {raised.rule.id}。",
    )


def _left_over(raised: Raised) -> Text:
    lead = Text("Still to mend:", "仍需处理：")
    return sentences([lead, raised.problem.message, raised.problem.advice])


def _assumptions(situation: Situation, device: Device) -> Iterator[Text]:
    environment = situation.environment
    facts: dict[str, object] = {
        "os.system": environment.os.system,
        "python.version": environment.python.version,
    }
    if device == "gpu":
        facts["driver.cuda"] = environment.driver and environment.driver.cuda
        facts["gpus.capability"] = any(gpu.capability for gpu in situation.gpus)
    unknown = listed(path for path, fact in facts.items() if not fact)
    if unknown:
        yield Text(f"Not known, so not checked: {unknown}.", f"以下信息未知，未作检查：{unknown}。")


def _what_to_change(
    situation: Situation, device: Device, outcomes: list[Outcome]
) -> Iterator[Text]:
    yield Text(
        f"No published {device.upper()} wheel fits this machine.",
        f"没有适合本机的已发布 {device.upper()} 安装包。",
    )
    environment = situation.environment
    bare = situate(environment._replace(paddle=None), Intent(device), situation.matrix)
    for rule, problem in judge(bare).raised:
        if problem.severity == "error" and (rule.id in NO_PLATFORM or rule.area == "driver"):
            yield sentences([problem.message, problem.advice])
            break
        if rule.area == "python":
            yield problem.message
    else:
        yield from _remedies(situation, device)
    if device == "gpu" and _fits_with(situation, "cpu", environment):
        yield Text(
            "The CPU wheel works here: `compatcheck recommend --device cpu`.",
            "本机可以使用 CPU 版：`compatcheck recommend --device cpu`。",
        )
    yield from _passed_over(outcomes, None)


def _fits_with(situation: Situation, device: Device, environment: Environment) -> Outcome | None:
    return _best(_outcomes(situation._replace(environment=environment), device))


def _remedies(situation: Situation, device: Device) -> Iterator[Text]:
    """Try the changes that are in the user's power, alone and then together."""
    environment = situation.environment
    newest = max((one.id for one in situation.matrix.cuda_releases), key=versions.numbers)
    driver, python = Driver(cuda=newest), environment.python._replace(version=UNKNOWN)
    new_driver = device == "gpu" and _fits_with(
        situation, device, environment._replace(driver=driver)
    )
    new_python = _fits_with(situation, device, environment._replace(python=python))
    if not new_driver and not new_python:
        both = environment._replace(driver=driver, python=python)
        new_driver = new_python = _fits_with(situation, device, both)
    if not new_driver and not new_python:
        yield Text(
            "No other driver or Python would help. Change what the lines below name.",
            "更换驱动或 Python 也无济于事，请改动下列原因中提到的内容。",
        )
    if new_driver:
        name, cuda = wheel_name(new_driver.candidate), new_driver.candidate.wheel.cuda
        yield Text(
            f"Update the driver to one that supports CUDA {cuda}, for {name.en}.",
            f"请把驱动升级到支持 CUDA {cuda} 的版本，以使用 {name.zh}。",
        )
    if new_python:
        name, pythons = wheel_name(new_python.candidate), listed(new_python.candidate.wheel.python)
        yield Text(
            f"Use one of Python {pythons}, for {name.en}.",
            f"请改用 Python {pythons} 之一，以使用 {name.zh}。",
        )

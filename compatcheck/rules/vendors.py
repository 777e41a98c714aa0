"""Where Paddle comes from for an accelerator or a Jetson, which the catalogue does not serve."""

from __future__ import annotations

from typing import NamedTuple

from compatcheck.base import versions
from compatcheck.base.text import Text, sentences
from compatcheck.facts.environment import Paddle
from compatcheck.matrix.gpu_entries import Accelerator
from compatcheck.rules.base import PADDLE_ISSUES, Problem, listed
from compatcheck.rules.steps import Install, Remove, Step
from compatcheck.situation.accelerators import build_of, jetpack_of, plugin_version
from compatcheck.situation.situating import Situation

_CPU_INDEX = "https://www.paddlepaddle.org.cn/packages/stable/cpu/"  # it has aarch64 wheels too
JETSON_BUILD = PADDLE_ISSUES + "74126"


class Supplied(NamedTuple):
    advice: Text
    steps: tuple[Step, ...] = ()
    paddle: Paddle | None = None  # what the steps install


def needs_vendor(situation: Situation) -> bool:
    has_or_wants_gpu = "gpu" in (situation.device, situation.paddle.device)
    return bool(situation.accelerator or (situation.environment.os.jetson and has_or_wants_gpu))


def from_vendor(situation: Situation) -> Supplied:
    """How to get a Paddle for the accelerator, or else for the Jetson."""
    accelerator = situation.accelerator
    if accelerator is None:
        return _for_jetson(situation)
    guide = Text(
        f"Install Paddle for the {accelerator.name.en} as its guide says: {accelerator.sources[0]}",
        f"请按{accelerator.name.zh} 的安装指南安装 Paddle：{accelerator.sources[0]}",
    )
    if not accelerator.index_url or situation.environment.os.system in ("Windows", "Darwin"):
        return Supplied(guide)
    if accelerator.plugin:
        return _with_plugin(situation, accelerator, accelerator.index_url) or Supplied(guide)
    name = accelerator.distributions[0]
    return Supplied(
        guide,
        (*_removal(situation), Install((name,), ("-i", accelerator.index_url))),
        Paddle(device=build_of(accelerator)),
    )


def _removal(situation: Situation) -> tuple[Step, ...]:
    present = tuple(situation.paddle.distributions)
    return (Remove(present),) if present else ()


def _with_plugin(situation: Situation, accelerator: Accelerator, index: str) -> Supplied | None:
    """A plug-in and a Paddle of one series. What is installed stays, Paddle before the plug-in."""
    paddle, name = situation.paddle, accelerator.distributions[0]
    is_base = paddle.device in ("cpu", build_of(accelerator))
    own = _series(paddle.version) if is_base else None
    plugged = _series(plugin_version(situation.environment, accelerator))
    choices = (own, plugged, *reversed(accelerator.series))
    series = next((one for one in choices if one in accelerator.series), None)
    if series is None:
        return None
    steps: list[Step] = [] if is_base else list(_removal(situation))
    if series != own:
        steps.append(Install((f"paddlepaddle=={series}.*",), ("-i", _CPU_INDEX)))
    if series != plugged:
        steps.append(Install((f"{name}=={series}.*",), ("-i", index)))
    advice = Text(
        f"Use Paddle {series} with the plug-in {name} {series}. The plug-in must also suit your "
        f"{accelerator.runtime}: {accelerator.sources[0]}",
        f"请搭配使用 Paddle {series} 和插件 {name} {series}。插件还须与本机的 "
        f"{accelerator.runtime} 匹配：{accelerator.sources[0]}",
    )
    return Supplied(advice, tuple(steps), Paddle(version=series, device=build_of(accelerator)))


def _series(version: object) -> str | None:
    return ".".join(map(str, versions.major_minor(version))) or None


def _for_jetson(situation: Situation) -> Supplied:
    environment = situation.environment
    jetpack = jetpack_of(environment, situation.matrix)
    build = Text(
        f"Build Paddle from source on the Jetson, as {JETSON_BUILD} shows.",
        f"请参照 {JETSON_BUILD} 在 Jetson 上从源码编译 Paddle。",
    )
    if jetpack is None or not jetpack.wheels:
        return Supplied(build)
    address = jetpack.wheels.get(_series(environment.python.version) or "")
    pythons = listed(jetpack.wheels)
    offer = Text(
        f"Use Paddle Inference's wheel for JetPack {jetpack.built_on} and Python {pythons}.",
        f"请使用 Paddle Inference 为 JetPack {jetpack.built_on} 和 Python {pythons} 提供的安装包。",
    )
    advice = sentences([offer, Text("If it does not suit:", "如果不适用："), build])
    if address is None:
        return Supplied(advice)
    release = address.rpartition("/")[2].split("-")[1]
    paddle = Paddle({"paddlepaddle-gpu": release}, release, "gpu")
    return Supplied(
        advice,
        (*_removal(situation), Install((f"paddlepaddle-gpu=={release}",), ("-f", address))),
        paddle,
    )


def without_catalogue(problem: Problem, situation: Situation) -> Problem:
    """A CUDA or CPU wheel is no cure for an accelerator or a Jetson, whatever the fault."""
    if problem.cure.paddle is None or not needs_vendor(situation):
        return problem
    problem = problem._replace(cure=problem.cure._replace(paddle=None))
    if situation.environment.paddle is None:
        advice, steps, _ = from_vendor(situation)
        return problem._replace(advice=advice, steps=steps)
    name = situation.accelerator.name if situation.accelerator else Text("Jetson", "Jetson")
    own_source = Text(
        f"If you change or reinstall Paddle, take it from your source for the {name.en}: the "
        "usual wheels alone cannot use that hardware.",
        f"如需更换或重装 Paddle，请仍从 {name.zh} 的安装来源获取：仅靠常规安装包无法使用该硬件。",
    )
    return problem._replace(advice=sentences([problem.advice, own_source]))

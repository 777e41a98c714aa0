"""The CPU build where there is, or should be, an NVIDIA GPU."""

from __future__ import annotations

from compatcheck.base.text import Text
from compatcheck.rules.base import ANOTHER_WHEEL, INSTALL_GUIDE, Problem, known, rule
from compatcheck.rules.gpu.driver import driver_works
from compatcheck.rules.install import paddle_damaged
from compatcheck.rules.platform import NO_PLATFORM
from compatcheck.situation.situating import Situation, has_nvidia_gpu


@rule(
    "cpu-wheel",
    "install",
    Text("The CPU build is installed where there is a GPU.", "有 GPU，但安装的是 CPU 版。"),
    INSTALL_GUIDE,
    after=(*NO_PLATFORM, paddle_damaged.id),
    breaks="gpu",
)
def cpu_wheel(situation: Situation) -> Problem | None:
    paddle = situation.paddle
    if situation.accelerator or situation.environment.paddle is None:
        return None
    if known(paddle.device, "paddle.device") != "cpu":
        return None
    facts = ("paddle.device", "paddle.distributions", "device", "gpus.name")
    if situation.device == "gpu":
        message = Text(
            "The GPU is wanted, but `import paddle` gets the CPU build, which cannot use it.",
            "需要使用 GPU，但 `import paddle` 导入的是 CPU 版，它无法使用 GPU。",
        )
        if driver_works(situation):
            return Problem("error", message, None, facts, cure=ANOTHER_WHEEL, cause="which-wheel")
        advice = Text(
            "Keep this Paddle until the driver shows a GPU, then check again. The driver decides "
            "which GPU wheel fits.",
            "请先保留当前的 Paddle，等驱动能识别 GPU 后再重新检查；选哪个 GPU 安装包取决于驱动。",
        )
        return Problem("error", message, advice, facts, cause="which-wheel")
    if not has_nvidia_gpu(situation.environment):
        return None
    return Problem(
        "info",
        Text(
            "This machine has an NVIDIA GPU, but the CPU build of Paddle will not use it.",
            "本机有 NVIDIA GPU，但 CPU 版 Paddle 不会使用它。",
        ),
        Text(
            "To use it, see `compatcheck recommend --device gpu`.",
            "如需使用，请运行 `compatcheck recommend --device gpu`。",
        ),
        facts,
        cause="which-wheel",
    )


RULES = (cpu_wheel,)
# With any of these errors, there is no GPU build to judge.
NO_GPU_BUILD = (*NO_PLATFORM, paddle_damaged.id, cpu_wheel.id)

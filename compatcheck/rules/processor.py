"""The processor's instructions against those that the wheel uses."""

from __future__ import annotations

from compatcheck.base.text import Text
from compatcheck.facts.findings import Severity
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.rules.base import ANOTHER_WHEEL, MissingFact, Problem, rule
from compatcheck.rules.platform import ARM_PYTHON, NO_PLATFORM, under_rosetta, wrong_architecture
from compatcheck.situation.situating import Situation


@rule(
    "cpu-lacks-instructions",
    "cpu",
    Text("The CPU lacks AVX or AVX2, which the wheel uses.", "CPU 缺少安装包所需的 AVX 或 AVX2。"),
    "https://github.com/PaddlePaddle/docs/blob/fb0c30e0f/docs/install/Tables.md",
    after=(*NO_PLATFORM, wrong_architecture.id),
    breaks="import",
)
def cpu_lacks_instructions(situation: Situation) -> Problem | None:
    environment, builds = situation.environment, situation.builds
    cpu, needs_avx = environment.cpu, situation.paddle.core.needs_avx
    if environment.os.machine not in ("x86_64", UNKNOWN) or environment.paddle is None:
        return None
    if needs_avx is False or cpu.avx2 is True:
        return None
    if cpu.avx is not False and cpu.avx2 is not False:
        raise MissingFact("cpu.avx2")
    lacking = ("avx", "avx2") if cpu.avx is False else ("avx2",)
    if cpu.avx is False and needs_avx:
        severity: Severity | None = "error"
    elif builds.possible:
        severity = builds.severity("instructions", lambda wheel: wheel.instructions in lacking)
    else:  # develop, or a release that is not named or not in the matrix: judge as a current one
        severity = "error" if cpu.avx is False else "warning"
    if not severity:
        return None
    name, facts = lacking[0].upper(), ("cpu.model", "cpu.avx", "cpu.avx2", "paddle.version")
    if under_rosetta(situation):
        # Newer releases of Rosetta run AVX, yet do not say so to CPUID.
        message = Text(
            f"This is an Intel Python on Apple silicon. Rosetta reports no {name}, which Paddle "
            'uses, so the import can die with "Illegal instruction".',
            f"这是运行在 Apple 芯片上的 Intel 版 Python。Rosetta 未报告支持 {name}，"
            "而 Paddle 会用到它，因此导入时可能报“Illegal instruction”。",
        )
        return Problem("warning", message, ARM_PYTHON, facts, cause="rosetta")
    return Problem(
        severity,
        Text(
            f"This CPU offers no {name}, which Paddle uses as it loads: the import dies with "
            '"Illegal instruction" or without a word.',
            f"该 CPU 不支持 {name}，而 Paddle 加载时会用到它："
            "导入时会报“Illegal instruction”或直接退出。",
        ),
        Text(
            "In a virtual machine, pass the host's CPU through. On an ARM machine, use an ARM "
            "Python and image rather than x86 emulation.",
            "如果是虚拟机，请把 CPU 类型设为与宿主机一致；如果是 ARM 机器，"
            "请使用 ARM 版 Python 和镜像，"
            "不要模拟 x86。",
        ),
        facts,
        cure=ANOTHER_WHEEL,
        sources=builds.sources,
    )


RULES = (cpu_lacks_instructions,)

"""Whether Paddle, its plug-in and the vendor's software fit, on hardware that is not NVIDIA's."""

from __future__ import annotations

import re

from compatcheck.base import versions
from compatcheck.base.text import Text, sentences
from compatcheck.facts.accelerators import AcceleratorState
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.matrix.entries import Cure
from compatcheck.matrix.gpu_entries import Accelerator
from compatcheck.rules.base import PADDLE_ISSUES, MissingFact, Problem, known, listed, rule
from compatcheck.rules.install import paddle_damaged, paddle_missing
from compatcheck.rules.steps import AddLibraryFolders
from compatcheck.rules.supply import KEEP_SETTING
from compatcheck.rules.vendors import from_vendor
from compatcheck.situation.accelerators import (
    build_of,
    plugin_version,
    present_accelerator,
)
from compatcheck.situation.situating import Situation

GUIDES = "https://github.com/PaddlePaddle/docs/tree/46ceb37d5/docs/hardware_support"
_NO_PADDLE = (paddle_missing.id, paddle_damaged.id)


def served(situation: Situation) -> Accelerator | None:
    """The accelerator in play, if the installed Paddle is made for it."""
    accelerator = situation.accelerator
    fits = accelerator and situation.paddle.device == build_of(accelerator)
    return accelerator if fits else None


def state_of(situation: Situation, accelerator: Accelerator) -> AcceleratorState:
    return situation.environment.accelerators.get(accelerator.id, AcceleratorState())


@rule(
    "device-not-in-build",
    "install",
    Text("Paddle is not made for the device that is wanted.", "Paddle 不支持所要求的设备。"),
    GUIDES,
    after=_NO_PADDLE,
)
def device_not_in_build(situation: Situation) -> Problem | None:
    accelerator, device = situation.accelerator, situation.device
    if not accelerator or device == "cpu" or situation.environment.paddle is None:
        return None
    built, name = known(situation.paddle.device, "paddle.device"), accelerator.name
    facts = ("device", "paddle.device", "paddle.distributions")
    if not served(situation):
        advice, steps, _ = from_vendor(situation)
        message = Text(
            f"This Paddle is built for {str(built).upper()}, and cannot use the {name.en}.",
            f"该 Paddle 是 {str(built).upper()} 版，无法使用{name.zh}。",
        )
        return Problem("error", message, advice, facts, steps=steps)
    if device != "gpu":
        return None
    return Problem(
        "warning" if accelerator.is_gpu else "error",
        Text(
            f"The device gpu means an NVIDIA card, and this Paddle is made for the {name.en}.",
            f"设备 gpu 指 NVIDIA 显卡，而该 Paddle 是为{name.zh} 准备的。",
        ),
        Text(
            f"Pass --device {accelerator.id}, and choose that device in your job too. For an "
            "NVIDIA card, make another environment.",
            f"请改用 --device {accelerator.id}，并在任务中也选择该设备。"
            "如需使用 NVIDIA 显卡，请另建一个环境。",
        ),
        facts,
    )


@rule(
    "plugin-version",
    "install",
    Text("A device plug-in is for another Paddle.", "设备插件与 Paddle 的版本不一致。"),
    PADDLE_ISSUES + "74020",
    after=_NO_PADDLE,
    breaks="import",
)
def plugin_version_differs(situation: Situation) -> Problem | None:
    accelerator = served(situation)
    if not accelerator or not accelerator.plugin:
        return None
    name, paddle = accelerator.distributions[0], situation.paddle
    plugin = plugin_version(situation.environment, accelerator)
    # The numbers of nightlies do not follow each other: 3.0.0.dev20251223 goes with 3.3.0.dev.
    numbered: dict[str, list[object]] = {
        f"packages.{name}": [plugin],
        "paddle.version": [paddle.version, *paddle.distributions.values()],
    }
    for path, texts in numbered.items():
        parsed = [versions.parse(one) for one in texts]
        if not all(one and any(one.release) and not one.is_devrelease for one in parsed):
            raise MissingFact(f"{path} (release)")
    if versions.major_minor(plugin) == versions.major_minor(paddle.version):
        return None
    advice, steps, _ = from_vendor(situation)
    return Problem(
        "warning",
        Text(
            f"The {accelerator.name.en} plug-in {name} {plugin} does not match Paddle "
            f"{paddle.version}. Such pairs have failed in `import paddle`, even for CPU work.",
            f"{accelerator.name.zh} 插件 {name} {plugin} 与 Paddle {paddle.version} 不匹配。"
            "这类组合曾导致 `import paddle` 失败，即使只用 CPU 也是如此。",
        ),
        advice,
        (f"packages.{name}", "paddle.version"),
        steps=steps,
    )


@rule(
    "plugin-not-loaded",
    "variables",
    Text("Paddle does not find its device plug-in.", "Paddle 找不到设备插件。"),
    GUIDES,
    after=_NO_PADDLE,
)
def plugin_not_loaded(situation: Situation) -> Problem | None:
    accelerator = served(situation)
    if not accelerator or not accelerator.plugin or situation.device == "cpu":
        return None
    if known(state_of(situation, accelerator).plugin, f"accelerators.{accelerator.id}.plugin"):
        return None
    name, root = accelerator.distributions[0], "CUSTOM_DEVICE_ROOT"
    message = Text(
        f"{name} is installed, but its library is not in the folder where Paddle looks.",
        f"已安装 {name}，但它的库文件不在 Paddle 查找的目录中。",
    )
    if situation.environment.variables.get(root) is None:
        advice = Text(
            "Install the plug-in again, in the same environment as Paddle.",
            "请把插件重新安装到 Paddle 所在的环境中。",
        )
        return Problem("error", message, advice, (f"packages.{name}", "paddle.path"))
    advice = Text(f"Unset {root}, which names that folder.", f"请取消指定该目录的 {root}。")
    return Problem("error", message, advice, (f"variables.{root}",), cure=Cure(unset=(root,)))


@rule(
    "accelerator-library-missing",
    "system-library",
    Text("A library of the accelerator's software is missing.", "缺少加速卡软件栈的库。"),
    PADDLE_ISSUES + "69146",
    after=_NO_PADDLE,
    breaks="import",
)
def accelerator_library_missing(situation: Situation) -> Problem | None:
    accelerator = served(situation)
    if not accelerator:
        return None
    state = state_of(situation, accelerator)
    lacking = state.missing_libraries
    if lacking is UNKNOWN and not accelerator.plugin:
        lacking = situation.paddle.core.missing_libraries
    usual = tuple(start for one in situation.matrix.system_libraries for start in one.files)
    names = known(lacking, f"accelerators.{accelerator.id}.missing_libraries") or ()
    names = tuple(one for one in names if accelerator.plugin or not one.lower().startswith(usual))
    if not names:
        return None
    runtime = accelerator.runtime or accelerator.name.en
    scripts = "; ".join(f"source {one}" for one in state.scripts)
    run_scripts = Text(
        f"Run {runtime}'s set-up in the job's shell: {scripts}.",
        f"请在运行任务的 shell 中执行 {runtime} 的环境脚本：{scripts}。",
    )
    install = Text(
        f"Install the part of {runtime} that holds the file, or use the image in Paddle's guide. "
        "A container also needs the driver's libraries from its host.",
        f"请安装 {runtime} 中含有该文件的组件，或使用 Paddle 指南中的镜像。"
        "容器还需要挂载宿主机的驱动库。",
    )
    otherwise = Text("If that does not help:", "如果仍然无效：")
    parts = [run_scripts] if scripts else []
    parts += [KEEP_SETTING] if state.library_folders else [otherwise] * bool(scripts) + [install]
    return Problem(
        "error",
        Text(
            f"Paddle for the {accelerator.name.en} links {listed(names)}, which the loader cannot "
            "find, so `import paddle` fails, even for CPU work.",
            f"用于{accelerator.name.zh} 的 Paddle 链接了 {listed(names)}，但加载器找不到它，"
            "因此即使只用 CPU，`import paddle` 也会失败。",
        ),
        sentences(parts),
        ("variables.LD_LIBRARY_PATH",),
        {"missing": list(names)},
        steps=(AddLibraryFolders(state.library_folders),) if state.library_folders else (),
        sources=accelerator.sources,
        cause=None if accelerator.plugin else "system-library-missing",
    )


@rule(
    "accelerator-runtime-version",
    "system-library",
    Text("The vendor's software differs from the plug-in's.", "厂商软件栈与插件构建时的版本不符。"),
    "https://github.com/PaddlePaddle/PaddleCustomDevice/issues/2452",
    after=(*_NO_PADDLE, accelerator_library_missing.id),
    breaks="import",
)
def accelerator_runtime_version(situation: Situation) -> Problem | None:
    accelerator = served(situation)
    if not accelerator:
        return None
    state, runtime = state_of(situation, accelerator), accelerator.runtime
    both = {"built_with": state.built_with, "runtime": state.runtime}
    paths = {f"accelerators.{accelerator.id}.{key}": one for key, one in both.items()}
    # Vendors' numbers, such as 8.0.T13, are not Python's.
    found = {path: re.match(r"\d+\.\d+", one or "") for path, one in paths.items()}
    if not all(found.values()):
        raise MissingFact(*(path for path, one in found.items() if not one))
    if len({one.group() for one in found.values() if one}) == 1:
        return None
    return Problem(
        "warning",
        Text(
            f"The plug-in was built with {runtime} {state.built_with}, and this machine has "
            f"{state.runtime}. Such pairs have failed to load with an undefined symbol.",
            f"插件是用 {runtime} {state.built_with} 构建的，而本机的是 {state.runtime}。"
            "这类组合曾因符号未定义而无法加载。",
        ),
        Text(
            f"Install {runtime} {state.built_with}, or build the plug-in from source here.",
            f"请安装 {runtime} {state.built_with}，或在本机从源码编译插件。",
        ),
        evidence=paths,
    )


@rule(
    "other-accelerator",
    "install",
    Text("The accelerator is not an NVIDIA card.", "加速卡不是 NVIDIA 显卡。"),
    GUIDES,
    after=(device_not_in_build.id,),
)
def other_accelerator(situation: Situation) -> Problem | None:
    environment, accelerator = situation.environment, served(situation)
    if accelerator:
        message = Text(
            f"This Paddle is made for the {accelerator.name.en}. Only files, device nodes and the "
            "vendor's tool are checked, not whether this build suits the card's model and driver.",
            f"该 Paddle 是为{accelerator.name.zh} 准备的。这里只检查文件、设备节点和厂商工具，"
            "不检查该版本是否适合卡的型号和驱动。",
        )
        advice = Text(
            "Run paddle.utils.run_check() to try it.", "可运行 paddle.utils.run_check() 实际检验。"
        )
        return Problem("info", message, advice, ("paddle.device",), sources=accelerator.sources[:1])
    unused = present_accelerator(environment, situation.matrix)
    if not unused or situation.paddle.device != "cpu":
        return None
    return Problem(
        "info",
        Text(
            f"The CPU build of Paddle alone will not use this machine's {unused.name.en}.",
            f"仅有 CPU 版 Paddle 时，不会使用本机的{unused.name.zh}。",
        ),
        Text(
            f"To use it, see `compatcheck recommend --device {unused.id}`.",
            f"如需使用，请运行 `compatcheck recommend --device {unused.id}`。",
        ),
        ("paddle.device",),
    )


RULES = (
    device_not_in_build,
    plugin_version_differs,
    plugin_not_loaded,
    accelerator_library_missing,
    accelerator_runtime_version,
    other_accelerator,
)

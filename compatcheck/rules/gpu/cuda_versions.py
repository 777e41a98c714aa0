"""The cuDNN and the toolkit that are found, against those that the wheel was built with."""

from __future__ import annotations

from compatcheck.base import versions
from compatcheck.base.text import Text, sentences
from compatcheck.facts.findings import Severity
from compatcheck.facts.gpus import Library, StrayLibrary
from compatcheck.matrix.entries import Cure
from compatcheck.rules.base import PADDLE_ISSUES, MissingFact, Problem, known_version, rule
from compatcheck.rules.gpu.cuda_libraries import (
    LOADER,
    NO_GPU_JOB,
    cuda_library_missing,
    cuda_runtime_missing,
)
from compatcheck.rules.gpu.packages import brings_cuda
from compatcheck.rules.supply import KEEP_SETTING, reach, supply
from compatcheck.rules.vendors import JETSON_BUILD, from_vendor
from compatcheck.situation.accelerators import jetpack_of
from compatcheck.situation.nvidia import nvidia_limits
from compatcheck.situation.situating import Situation

_CUDNN = "https://docs.nvidia.com/deeplearning/cudnn/latest/developer/forward-compatibility.html"


def _built_cudnn(situation: Situation) -> str:
    """The build's cuDNN, or the oldest that a build of its CUDA had."""
    paddle = situation.paddle
    if paddle.cudnn and versions.parse(paddle.cudnn):
        return paddle.cudnn
    built = {wheel.cudnn for wheel in situation.builds.possible if wheel.cudnn}
    if len({versions.numbers(one)[0] for one in built}) != 1:
        raise MissingFact("paddle.cudnn")
    return min(built, key=versions.numbers)


@rule(
    "cudnn-version",
    "cuda-library",
    Text("cuDNN differs from the one that the wheel was built with.", "cuDNN 与构建时的版本不符。"),
    _CUDNN,
    PADDLE_ISSUES + "79388",
    after=(*NO_GPU_JOB, cuda_library_missing.id),
    breaks="gpu",
)
def cudnn_version(situation: Situation) -> Problem | None:
    environment = situation.environment
    if not situation.wants_nvidia or environment.paddle is None:
        return None
    cudnn = environment.libraries.get("cudnn") or Library()
    known_version(cudnn.version, "libraries.cudnn.version")
    built_text = _built_cudnn(situation)
    found, built = versions.numbers(cudnn.version), versions.major_minor(built_text)
    if found[0] == built[0] and found[:2] >= built[: len(found)]:
        return None
    severity: Severity
    if found[0] == built[0]:
        # A small gap is known to work, and the wheel's own pins cause wider ones.
        small = built[1] - found[1] <= nvidia_limits(situation.matrix).cudnn_minors_behind
        severity = "info" if small or brings_cuda(situation) else "warning"
    elif brings_cuda(situation) and not cudnn.path:
        return None  # such a wheel opens its own cuDNN by number, not the one that is described
    else:
        # Only on Linux, where the name has no number, does a newer major load, and often work.
        by_number = environment.os.system == "Windows"
        severity = "error" if found < built or by_number else "warning"
    message = Text(
        f"Paddle was built with cuDNN {built_text}, and its loader finds {cudnn.version}.",
        f"Paddle 是用 cuDNN {built_text} 构建的，而加载器找到的是 {cudnn.version}。",
    )
    facts = ("paddle.cudnn", "paddle.cuda", "libraries.cudnn.version", "libraries.cudnn.path")
    if severity == "info":
        advice = Text(
            "Paddle warns about this, but it is known to work.",
            "Paddle 会对此发出警告，但已知可以正常运行。",
        )
        return Problem(severity, message, advice, facts)
    for copy in cudnn.shadows:
        if built <= versions.major_minor(copy.version) < (built[0] + 1,) and copy.path:
            return _prefer(situation, Problem(severity, message, None, facts), cudnn, copy.path)
    advice, steps = supply(situation, ["cudnn"])
    return Problem(severity, message, advice, facts, steps=steps)


def _prefer(situation: Situation, problem: Problem, found: Library, path: str) -> Problem:
    advice = Text(f"It hides a suitable copy, {path}.", f"它遮蔽了合适的版本 {path}。")
    flag = found.found_via or ""
    return problem._replace(
        advice=sentences([advice, KEEP_SETTING]),
        cure=Cure(unset=(flag,) if flag in ("FLAGS_cudnn_dir", "FLAGS_cuda_dir") else ()),
        steps=reach(situation, [StrayLibrary(path)]),
    )


@rule(
    "toolkit-differs",
    "cuda-library",
    Text("The CUDA toolkit differs from the wheel's CUDA.", "CUDA 工具包与安装包的 CUDA 不同。"),
    LOADER,
    after=(*NO_GPU_JOB, cuda_runtime_missing.id, cuda_library_missing.id, cudnn_version.id),
    breaks="gpu",
)
def toolkit_differs(situation: Situation) -> Problem | None:
    environment, paddle = situation.environment, situation.paddle
    if not situation.wants_nvidia or environment.paddle is None or brings_cuda(situation):
        return None
    toolkit = environment.libraries.get("toolkit", Library())
    if toolkit is None:
        return None
    built = known_version(paddle.cuda, "paddle.cuda")
    known_version(toolkit.version, "libraries.toolkit.version")
    if versions.agree(toolkit.version, "{}.{}".format(*built)):
        return None
    # With cuBLAS not described, another major's toolkit is the only sign of which one is there.
    doubtful = (
        "cublas" not in environment.libraries and built[0] != versions.numbers(toolkit.version)[0]
    )
    return Problem(
        "warning" if doubtful else "info",
        Text(
            f"The CUDA toolkit is {toolkit.version}, and the wheel was built with {paddle.cuda}. "
            "Paddle takes cuBLAS and related libraries from the toolkit, and compiles custom "
            "operators with it.",
            f"CUDA 工具包是 {toolkit.version}，而安装包是用 {paddle.cuda} 构建的。"
            "Paddle 会从工具包加载 cuBLAS 等库，并用它编译自定义算子。",
        ),
        Text(
            f"If one of those fails, install the CUDA {paddle.cuda} toolkit.",
            f"如果这些环节出错，请安装 CUDA {paddle.cuda} 工具包。",
        ),
        ("libraries.toolkit.version", "paddle.cuda"),
    )


@rule(
    "jetpack-differs",
    "cuda-library",
    Text("The wheel is for another JetPack.", "安装包是为其他 JetPack 构建的。"),
    PADDLE_ISSUES + "64971",
    JETSON_BUILD,
    after=NO_GPU_JOB,
    breaks="gpu",
)
def jetpack_differs(situation: Situation) -> Problem | None:
    environment, cuda = situation.environment, situation.paddle.cuda
    if not environment.os.jetson or not situation.wants_nvidia or environment.paddle is None:
        return None
    jetpack = jetpack_of(environment, situation.matrix)
    if not jetpack or not versions.parse(cuda):
        raise MissingFact("paddle.cuda" if jetpack else "os.l4t")
    # Another CUDA can be added to a JetPack, and a wheel may be built with that one.
    toolkit = environment.libraries.get("toolkit")
    here = {versions.numbers(one)[:1] for one in (jetpack.cuda, toolkit and toolkit.version)}
    if versions.numbers(cuda)[:1] in here:
        return None
    advice, steps, _ = from_vendor(situation)
    return Problem(
        "warning",
        Text(
            f"This Paddle was built for CUDA {cuda}, and JetPack {jetpack.id} brings CUDA "
            f"{jetpack.cuda} with its own cuDNN and TensorRT.",
            f"该 Paddle 是为 CUDA {cuda} 构建的，而 JetPack {jetpack.id} 自带的是 CUDA "
            f"{jetpack.cuda} 及配套的 cuDNN 和 TensorRT。",
        ),
        advice,
        ("os.l4t", "paddle.cuda", "libraries.toolkit.version"),
        steps=steps,
        cause="toolkit-differs",
    )


RULES = (cudnn_version, jetpack_differs, toolkit_differs)

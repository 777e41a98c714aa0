"""What to ask for when the facts do not decide, and the command that prints it."""

from __future__ import annotations

from typing import Iterable, Iterator

from compatcheck.base.text import Language, Text
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.logs.explanation import Question
from compatcheck.situation.conditions import lookup
from compatcheck.situation.situating import Situation

_MOST = 2
_RUN_CHECK = 'python -X faulthandler -c "import paddle; paddle.utils.run_check()"'
_PLATFORM = (
    'python -c "import platform, sys; print(sys.version, platform.platform(), platform.machine())"'
)
_REPORT = ("python -m compatcheck --format markdown",)
_IF_NONE = Text(
    " If there is no error message, please paste what this prints.",
    "如果没有报错信息，请贴出以下命令的输出。",
)
_PICTURE = Text(
    "Please paste the error as text, from its first line to its last. Pictures are not read.",
    "请以文本形式贴出完整的报错（从第一行到最后一行），图片无法识别。",
)
_NO_ERROR = Text(
    "Please paste the whole error. Its last lines name the cause.",
    "请贴出完整的报错，最后几行会说明原因。",
)
_PACKAGES = (
    Text(
        "Which versions of Paddle and the other packages are installed?",
        "安装的 Paddle 和其他包是什么版本？",
    ),
    ("python -m pip list",),
)
_GPU = (
    Text("Which GPU and which driver does the machine have?", "机器的显卡型号和驱动版本是什么？"),
    ("nvidia-smi",),
)
_SYSTEM = (
    Text(
        "Which Python, system and processor architecture is this?",
        "Python 版本、操作系统和处理器架构是什么？",
    ),
    (_PLATFORM,),
)
_EVERYTHING = (
    Text(
        "Please install compatcheck where the job fails, and paste its report.",
        "请在出错的环境中安装 compatcheck，并贴出它的报告。",
    ),
    _REPORT,
)
_BY_KEY = {
    "paddle": _PACKAGES,
    "packages": _PACKAGES,
    "driver": _GPU,
    "gpus": _GPU,
    "os": _SYSTEM,
    "python": _SYSTEM,
}


def questions(
    situation: Situation,
    deciding: Iterable[str],
    language: Language,
    *,
    has_error: bool,
    has_picture: bool,
) -> tuple[Question, ...]:
    """`deciding` has the paths of unknown facts on which a match in the log depends."""
    asked: list[tuple[Text, tuple[str, ...]]] = []
    if not has_error:
        lead = _PICTURE if has_picture else _NO_ERROR
        asked.append((Text(lead.en + _IF_NONE.en, lead.zh + _IF_NONE.zh), (_RUN_CHECK,)))
    missing = [*deciding, *_missing_basics(situation)]
    asked += [_BY_KEY.get(path.partition(".")[0], _EVERYTHING) for path in missing]
    if not situation.environment.python.executable:  # else this is a report already
        asked.append(_EVERYTHING)
    return tuple(Question(text.say(language), commands) for text, commands in dict.fromkeys(asked))[
        :_MOST
    ]


def _missing_basics(situation: Situation) -> Iterator[str]:
    """The facts that most rules need, the most telling first."""
    environment = situation.environment
    on_gpu = ("driver.cuda", "gpus.capability") if situation.wants_nvidia else ()
    # Most PCs are x86_64, but on a Mac the architecture decides which faults apply.
    on_mac = ("os.machine",) if environment.os.system == "Darwin" else ()
    for path in ("paddle.version", *on_gpu, "python.version", "os.system", *on_mac):
        if lookup(situation, path) in (UNKNOWN, (UNKNOWN,)):
            yield path
    if "numpy" not in environment.packages:  # every list of packages has it
        yield "packages.numpy"

"""Whether a job can reach the cards of an accelerator that is not NVIDIA's."""

from __future__ import annotations

from compatcheck.base.text import Text
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.matrix.entries import Cure
from compatcheck.matrix.gpu_entries import Accelerator
from compatcheck.rules.accelerators import GUIDES, served, state_of
from compatcheck.rules.base import PADDLE_ISSUES, MissingFact, Problem, known, listed, rule
from compatcheck.situation.situating import Situation


def _wanted(situation: Situation) -> Accelerator | None:
    return None if situation.device == "cpu" else served(situation)


@rule(
    "accelerator-unreachable",
    "driver",
    Text(
        "The accelerator's device nodes are absent or closed.", "加速卡的设备节点缺失或无权访问。"
    ),
    PADDLE_ISSUES + "74469",
)
def accelerator_unreachable(situation: Situation) -> Problem | None:
    accelerator = _wanted(situation)
    if not accelerator:
        return None
    state, name = state_of(situation, accelerator), accelerator.name
    path = f"accelerators.{accelerator.id}.cards"
    no_card = not known(state.cards, path)
    if no_card or state.missing_nodes:
        nodes = listed(state.missing_nodes or [f"/dev/{accelerator.cards}"])
        message = Text(
            f"There is no {nodes}, so Paddle cannot use the {name.en}.",
            f"没有 {nodes}，Paddle 无法使用{name.zh}。",
        )
        advice = Text(
            "Install the card's driver, and see that it is loaded. For a container, do so on the "
            "host, and pass each device node in with `docker run --device`.",
            "请安装加速卡的驱动并确认已加载。如果是容器，请在宿主机上安装，"
            "并用 `docker run --device` 传入每个设备节点。",
        )
    elif state.closed_nodes:
        nodes = listed(state.closed_nodes[:3])
        message = Text(
            f"This user may not open {nodes}, so Paddle cannot use the {name.en}.",
            f"当前用户无权打开 {nodes}，Paddle 无法使用{name.zh}。",
        )
        advice = Text(
            "Join the group that owns those files, and log in again.",
            "请加入这些文件所属的用户组并重新登录。",
        )
    else:
        return None
    unsure = accelerator.nodes_assumed and (no_card or state.missing_nodes)
    return Problem(
        "warning" if unsure else "error",
        message,
        advice,
        ("os.container",),
        {path: state.cards},
        sources=accelerator.sources[:1],
        cause="accelerator-cards",
    )


@rule(
    "accelerator-tool-fails",
    "driver",
    Text("The vendor's tool cannot list the cards.", "厂商工具无法列出加速卡。"),
    GUIDES,
    after=(accelerator_unreachable.id,),
)
def accelerator_tool_fails(situation: Situation) -> Problem | None:
    accelerator = _wanted(situation)
    if not accelerator:
        return None
    path = f"accelerators.{accelerator.id}.tool_error"
    error = known(state_of(situation, accelerator).tool_error, path)
    if not error:
        return None
    return Problem(
        "warning",
        Text(
            f"The vendor's tool cannot list the {accelerator.name.en} cards ({error}).",
            f"厂商工具无法列出{accelerator.name.zh}（{error}）。",
        ),
        Text(
            "Run the tool yourself, and fix what it reports. See whether the driver suits the "
            "vendor's software, and whether another container holds the card.",
            "请手动运行该工具并处理它报告的问题。请确认驱动与厂商软件栈匹配，"
            "且加速卡没有被其他容器占用。",
        ),
        evidence={path: error},
        cause="accelerator-cards",
    )


@rule(
    "accelerator-hidden",
    "variables",
    Text("A variable hides the accelerator's cards.", "环境变量隐藏了加速卡。"),
    GUIDES,
    after=(accelerator_unreachable.id,),
)
def accelerator_hidden(situation: Situation) -> Problem | None:
    accelerator = _wanted(situation)
    if not accelerator:
        return None
    cards, variables = state_of(situation, accelerator).cards, situation.environment.variables
    variable = next((one for one in accelerator.visibility if variables.get(one) is not None), None)
    if variable is None:
        return None
    value = str(variables[variable])
    first = value.partition(",")[0].strip()
    is_index = first.isascii() and first.isdigit() and len(first) < 10
    if is_index and cards is UNKNOWN:
        raise MissingFact(f"accelerators.{accelerator.id}.cards")
    if first not in ("", "-1") and not (is_index and cards and int(first) >= cards):
        return None
    # Only a warning: the vendors do not say how they read a list that is wrong.
    return Problem(
        "warning",
        Text(
            f"{variable} is {value!r}, which does not start with a card that is here.",
            f"{variable} 的值是 {value!r}，它的第一项不是本机上的卡。",
        ),
        Text(
            "Unset it, or list indices from 0. A container counts its own cards from 0.",
            "请取消该变量，或填写从 0 开始的序号。容器内的卡也从 0 开始编号。",
        ),
        (f"variables.{variable}",),
        cure=Cure(unset=(variable,)),
    )


RULES = (accelerator_unreachable, accelerator_tool_fails, accelerator_hidden)

"""The pages of `compatcheck fix`: a plan to agree to, and how the run ended."""

from __future__ import annotations

from typing import Literal, NamedTuple, Sequence

from compatcheck.base.text import Language, Text
from compatcheck.facts.environment import Environment
from compatcheck.facts.findings import Report
from compatcheck.fixes.commands import commands
from compatcheck.fixes.shell import Unquotable
from compatcheck.render.check import check_result
from compatcheck.render.page import Heading, Lines, Page, Paragraph, Result
from compatcheck.rules.base import Raised, listed
from compatcheck.rules.steps import Step

Ending = Literal[
    "clean", "stuck", "failed", "not-applied", "refused", "taken-back", "restored", "not-restored"
]
_ENDINGS = {
    "clean": Text("Nothing is left to fix.", "没有需要修复的问题了。"),
    "stuck": Text(
        "`fix` can do nothing more. The findings above say what you must do by hand.",
        "`fix` 已无法继续处理。需要手动完成的事项见上面各条结果。",
    ),
    "failed": Text(
        "An install failed, and what it had changed was put back. The findings above are left.",
        "有一次安装失败，其改动已恢复。上面各条问题仍然存在。",
    ),
    "not-applied": Text(
        "This plan was not applied. Run the command in a terminal to be asked, or add --yes.",
        "该计划没有执行。请在终端中运行以便确认，或加上 --yes。",
    ),
    "refused": Text(
        "`fix` changes neither a system's Python nor a tool's own environment. Use a virtual "
        "environment, and name it with --python.",
        "`fix` 不会改动系统的 Python 或工具自身的环境。请使用虚拟环境，并用 --python 指定。",
    ),
    "taken-back": Text(
        "The changes made things worse, so they were taken back.", "改动使情况变差，已撤销。"
    ),
    "restored": Text(
        "The packages are as they were before the fix.", "各个包已恢复到修复前的状态。"
    ),
    "not-restored": Text(
        "Not all packages could be put back. Check the network, then run `compatcheck fix --undo`.",
        "部分包未能恢复。请检查网络，然后运行 `compatcheck fix --undo`。",
    ),
}
_CAN_UNDO = Text(
    "`compatcheck fix --undo` takes the changes back.", "可用 `compatcheck fix --undo` 撤销改动。"
)
_FOLLOWING = Text(
    "These packages do not accept a version that was just installed, so they must move too.",
    "这些包不接受刚安装的版本，需要一并调整。",
)


class Proposal(NamedTuple):
    environment: Environment
    faults: Sequence[Raised]
    steps: Sequence[Step]
    local: Sequence[str] = ()  # packages to be replaced that came from a file or a URL

    @property
    def lines(self) -> tuple[str, ...]:
        try:
            return commands(self.steps, self.environment, typed=True)
        except Unquotable:  # the interpreter's path
            installer = self.environment.installer._replace(project=None)
            return commands(self.steps, self.environment._replace(installer=installer))


def proposal_page(proposal: Proposal, language: Language, *, with_faults: bool = True) -> Page:
    python, local = proposal.environment.python.executable, listed(proposal.local)
    reasons = [
        Paragraph(f"[{one.rule.id}] {one.problem.message.say(language)}", nested=True)
        for one in proposal.faults
        if with_faults
    ]
    if not proposal.faults:
        reasons = [Paragraph(_FOLLOWING.say(language), nested=True)]
    caution = Text(
        f"{local} came from a file or a URL. --undo can only take the same version from an index.",
        f"{local} 来自文件或 URL。--undo 只能从索引安装相同的版本。",
    )
    return [
        Heading(Text(f"Plan for {python}", f"针对 {python} 的计划").say(language)),
        *reasons,
        Lines(proposal.lines),
        *([Paragraph(caution.say(language), nested=True)] if local else []),
    ]


def undo_page(
    added: Sequence[str], pins: Sequence[str], files: Sequence[str], language: Language
) -> Page:
    parts = (
        (Text("Remove:", "卸载："), added),
        (Text("Install again:", "重新安装："), pins),
        (Text("Put back files:", "恢复文件："), files),
    )
    return [
        Heading(Text("Plan to undo the last fix", "撤销上次修复的计划").say(language)),
        *(Paragraph(listed(one), label.say(language), nested=True) for label, one in parts if one),
    ]


def fix_result(
    report: Report, ending: Ending, unapplied: Page, ran: Sequence[str], language: Language
) -> Result:
    """The last check, then any plan that was not applied, then the ending."""
    checked = check_result(report, language)
    planned = [line for block in unapplied if isinstance(block, Lines) for line in block.lines]
    data = {"ending": ending, "ran": {"commands": list(ran)}, "planned": {"commands": planned}}
    texts = [_ENDINGS[ending]]
    texts += [_CAN_UNDO] if ran and ending in ("clean", "stuck") else []
    closing = [Paragraph(one.say(language)) for one in texts]
    return Result(
        {**checked.data, "fix": data}, lambda ticket: [*checked.page(ticket), *unapplied, *closing]
    )

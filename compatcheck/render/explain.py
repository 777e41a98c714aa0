"""The page of `compatcheck explain`."""

from __future__ import annotations

from compatcheck.base.text import Language, Text
from compatcheck.logs.explanation import Explanation
from compatcheck.render.check import finding_blocks, folded
from compatcheck.render.page import Heading, Lines, Page, Paragraph, Result
from compatcheck.render.stack import form_table

_CAUSES = {
    "environment": Text("The cause is the environment", "原因在于运行环境"),
    "framework-bug": Text("The cause is a bug in a release", "原因在于某个版本的缺陷"),
    "user-code": Text(
        "The cause is the job's code, data or configuration, not the machine",
        "原因在于任务的代码、数据或配置，而不是机器",
    ),
    "unknown": Text("The cause is unknown", "原因未知"),
}


def explain_result(explanation: Explanation, language: Language) -> Result:
    data = explanation.to_dict()

    def page(ticket: bool) -> Page:
        tone = "warning" if explanation.cause == "unknown" else "error"
        blocks: Page = [
            Heading(f"{_CAUSES[explanation.cause].say(language)} ({explanation.cause})", tone)
        ]
        findings = [diagnosis.finding for diagnosis in explanation.diagnoses]
        blocks += finding_blocks(findings, language, ticket=ticket)
        if not explanation.diagnoses:
            blocks += _undiagnosed(explanation, language)
        harmless = Text("Harmless:", "无害：").say(language)
        blocks += [Paragraph(note, harmless) for note in explanation.harmless]
        if ticket:
            blocks += [form_table(explanation.environment, language), folded(data, language)]
        return blocks

    return Result(data, page)


def _undiagnosed(explanation: Explanation, language: Language) -> Page:
    if not explanation.error_line:
        return [Paragraph(Text("The log shows no error.", "日志中没有发现错误。").say(language))]
    lead = Text("No signature fits this error:", "没有与该错误匹配的特征：")
    return [Paragraph(lead.say(language)), Lines([explanation.error_line], wrap=True)]

"""The page that `compatcheck run` shows when the job has failed."""

from __future__ import annotations

from compatcheck.base.text import Language, Text
from compatcheck.facts.findings import Report
from compatcheck.logs.explanation import Explanation
from compatcheck.render.explain import explain_result
from compatcheck.render.page import Page, Paragraph, Result

_FIND_THE_LINE = Text(
    "The job crashed without a traceback. To see the Python line, run it again with the variable "
    "PYTHONFAULTHANDLER set to 1. `compatcheck --deep` tests Paddle by itself.",
    "任务崩溃时没有输出调用栈。把环境变量 PYTHONFAULTHANDLER 设为 1 后重新运行，"
    "即可看到出错的 Python 代码行。`compatcheck --deep` 可单独测试 Paddle。",
)


def failure_result(
    explanation: Explanation, how: str, silent: bool, report: Report | None, language: Language
) -> Result:
    """`how` is the job's signal or exit code; `silent` is a crash without a traceback."""
    explained = explain_result(explanation, language)
    given = {one.finding.id for one in explanation.diagnoses}
    findings = report.findings if report else ()
    others = ", ".join(one.id for one in findings if one.severity != "info" and one.id not in given)
    opening = Text(f"compatcheck: the job failed ({how}).", f"compatcheck：任务失败（{how}）。")
    notes = [_FIND_THE_LINE] if silent else []
    if others:
        notes.append(
            Text(
                f"The check before the job also found: {others}.",
                f"任务开始前的检查还发现：{others}。",
            )
        )

    def page(ticket: bool) -> Page:
        after = (Paragraph(note.say(language)) for note in notes)
        return [Paragraph(opening.say(language)), *explained.page(ticket), *after]

    return Result(explained.data, page)

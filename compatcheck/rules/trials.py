"""What --deep measured, set against what the other rules foresaw."""

from __future__ import annotations

from compatcheck.base.text import Text, sentences
from compatcheck.facts.findings import Area
from compatcheck.facts.trials import Trial
from compatcheck.matrix.faults import Fault, whole_cases
from compatcheck.rules.base import INSTALL_GUIDE, Problem, Raised, Rule
from compatcheck.rules.faults import check_cases
from compatcheck.situation.situating import Situation

_BASIC = ("import", "round-trip", "matmul", "convolution", "backward")
_OUTCOMES = {
    "wrong": Text("gave wrong numbers", "得到错误的数值"),
    "raised": Text("raised an error", "抛出了异常"),
    "crashed": Text("crashed", "崩溃"),
    "hung": Text("did not finish", "未能结束"),
    "fell-back": Text("silently ran on the CPU", "悄悄改在 CPU 上运行"),
}
_ADVICE = Text(
    "No entry of the matrix foresees this. Run your job, and give its log to "
    "`compatcheck explain --here`.",
    "兼容性矩阵中没有对应的条目。请运行你的任务，并把日志交给 `compatcheck explain --here`。",
)


def _measured(id: str, area: Area, summary: Text) -> Rule:
    return Rule(id, area, summary, (INSTALL_GUIDE,), lambda situation: None)


_IMPORT = _measured(
    "deep-import-failed", "install", Text("--deep: the import fails.", "--deep：导入失败。")
)
_CPU = _measured(
    "deep-cpu-failed", "package", Text("--deep: a CPU computation fails.", "--deep：CPU 计算失败。")
)
_GPU = _measured(
    "deep-gpu-failed",
    "cuda-library",
    Text("--deep: a GPU computation fails.", "--deep：GPU 计算失败。"),
)
_FALLBACK = _measured(
    "deep-fell-back",
    "driver",
    Text("--deep: Paddle does not use the GPU.", "--deep：Paddle 没有使用 GPU。"),
)
RULES = (_IMPORT, _CPU, _GPU, _FALLBACK)


def _covers(rule: Rule, trial: Trial) -> bool:
    if rule.breaks == "gpu":
        return trial.device.startswith("gpu") and trial.name in _BASIC[1:]
    return rule.breaks == trial.name


def _explains(raised: Raised, trial: Trial) -> bool:
    rule = raised.rule
    if trial.name not in _BASIC:
        return _covers(rule, trial)
    # A module that is no Paddle imports, and then fails at everything; wrong arrays spoil all sums.
    spreads = rule.breaks == "import" or (rule.breaks == "round-trip" and trial.outcome == "wrong")
    certain = raised.problem.severity == "error"
    return raised.problem.severity != "info" and (_covers(rule, trial) or (spreads and certain))


def _told(trial: Trial) -> Text:
    outcome, detail = _OUTCOMES[trial.outcome], trial.detail.rstrip(".")
    return Text(
        f"Measured: {trial.name} on {trial.device} {outcome.en}{detail and f' ({detail})'}.",
        f"实测：{trial.name} 在 {trial.device} 上{outcome.zh}{detail and f'（{detail}）'}。",
    )


def _with_trial(problem: Problem, trial: Trial) -> Problem:
    return problem._replace(
        severity="error" if trial.name in _BASIC else problem.severity,
        message=sentences([problem.message, _told(trial)]),
        evidence={**problem.evidence, f"trials.{trial.name}.{trial.device}": trial.outcome},
    )


def settle(raised: list[Raised], rules: list[Rule], situation: Situation) -> list[Raised]:
    """Confirm or drop what was foreseen, and add what was not."""
    trials = situation.environment.trials
    failed = [trial for trial in trials if trial.outcome != "passed"]
    raised = raised + _reproduced(raised, failed, rules, situation)
    settled = []
    for one in raised:
        shown = next((trial for trial in failed if _explains(one, trial)), None)
        tried = [trial for trial in trials if _covers(one.rule, trial)]
        if shown:
            settled.append(one._replace(problem=_with_trial(one.problem, shown)))
        elif not tried or any(trial in failed for trial in tried) or _stands(one):
            settled.append(one)
    unforeseen: dict[str, Raised] = {}
    for trial in failed:
        if trial.name in _BASIC and not any(_explains(one, trial) for one in raised):
            rule = _rule_for(trial)
            problem = _with_trial(Problem("error", rule.summary, _ADVICE), trial)
            unforeseen.setdefault(rule.id, Raised(rule, problem._replace(message=_told(trial))))
    return settled + list(unforeseen.values())


def _stands(raised: Raised) -> bool:
    """Passing says nothing on which copy was imported, or on GPUs that were never tried."""
    if raised.rule.breaks not in ("import", "gpu"):
        return False
    return raised.rule.area in ("install", "variables", "driver") or (
        raised.problem.severity == "info"
    )


def _rule_for(trial: Trial) -> Rule:
    if trial.name == "import":
        return _IMPORT
    if trial.outcome == "fell-back":
        return _FALLBACK
    return _GPU if trial.device.startswith("gpu") else _CPU


def _reproduced(
    raised: list[Raised], failed: list[Trial], rules: list[Rule], situation: Situation
) -> list[Raised]:
    """Known bugs that showed in a build which no release range names, such as develop."""
    names = {trial.name for trial in failed} - set(_BASIC) - {one.rule.breaks for one in raised}
    faults = {one.id: one for one in situation.matrix.faults if one.reproducer in names}
    return [
        Raised(rule, _regardless_of_release(faults[rule.id], situation))
        for rule in rules
        if rule.id in faults
    ]


def _regardless_of_release(fault: Fault, situation: Situation) -> Problem:
    """Judge by the cases that hold for the newest release with the bug: they come last."""
    *_, last = whole = whole_cases(fault)
    cases = [
        case._replace(
            when={path: test for path, test in case.when.items() if path != "paddle.version"}
        )
        for case in whole
        if case.when.get("paddle.version") == last.when.get("paddle.version")
    ]
    fallback = last._replace(severity="info", when={}, unless=())
    problem = check_cases(fault, [*cases, fallback], situation)
    assert problem, "the last case holds everywhere"
    return problem

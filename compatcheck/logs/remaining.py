"""What is left of a fix once the facts are taken into account: nothing that is already done."""

from __future__ import annotations

from compatcheck.base import versions
from compatcheck.base.names import split_requirement
from compatcheck.base.text import Text
from compatcheck.matrix.entries import Cure
from compatcheck.situation.situating import Situation


def remaining(advice: Text, cure: Cure, situation: Situation) -> tuple[Text, Cure]:
    packages, variables = situation.environment.packages, situation.environment.variables

    def is_installed(requirement: str) -> bool:
        name, releases = split_requirement(requirement) or ("", "")
        # A version does not tell whether the packages of an extra are there.
        return "[" not in requirement and _fits(packages.get(name), releases)

    installed = list(filter(is_installed, cure.install))
    assigned = [name for name, value in cure.set.items() if variables.get(name) == value]
    has_paddle = bool(cure.paddle) and _fits(situation.paddle.version, cure.paddle or "")
    left = cure._replace(
        install=tuple(one for one in cure.install if one not in installed),
        set={name: value for name, value in cure.set.items() if name not in assigned},
        paddle=None if has_paddle else cure.paddle,
    )
    if left == cure or left != Cure():
        return advice, left
    done = ", ".join(
        [
            *installed,
            *(f"{name}={cure.set[name]}" for name in assigned),
            *([f"paddlepaddle{cure.paddle}"] if has_paddle else []),
        ]
    )
    return Text(
        f"The usual fix is {done}, and you have that already. Check that the job runs in this "
        "environment. If it does, update or reinstall the last package in the traceback.",
        f"通常的解决办法是 {done}，但你已经满足。请确认任务确实在该环境中运行；"
        "如果是，请更新或重装回溯信息中的最后一个包。",
    ), left


def _fits(version: object, releases: str) -> bool:
    return isinstance(version, str) and versions.fit(version, releases) is versions.Fit.YES

"""A Paddle that is whole, but that this user may not read."""

from __future__ import annotations

from compatcheck.base.text import Text
from compatcheck.rules.base import Problem, known, rule
from compatcheck.situation.situating import Situation


@rule(
    "paddle-unreadable",
    "install",
    Text("This user may not read Paddle's files.", "当前用户无权读取 Paddle 的文件。"),
    "experiment: tests/real/test_odd_hosts.py",
    breaks="import",
)
def paddle_unreadable(situation: Situation) -> Problem | None:
    if situation.environment.paddle is None:
        return None
    files = known(situation.paddle.unreadable_files, "paddle.unreadable_files")
    if not files:
        return None
    return Problem(
        "error",
        Text(
            f"This user may not read {files[0]}, so Paddle cannot be imported. "
            "This happens when another user installs it with a strict umask.",
            f"当前用户无权读取 {files[0]}，因此无法导入 Paddle。"
            "其他用户在严格的 umask 下安装时会出现这种情况。",
        ),
        Text(
            "Ask the owner of the environment to run `chmod -R a+rX` on its folder, or install "
            "Paddle in a venv of your own.",
            "请该环境的所有者对其目录运行 `chmod -R a+rX`，或在你自己的 venv 中安装 Paddle。",
        ),
        ("paddle.path", "paddle.unreadable_files"),
    )


RULES = (paddle_unreadable,)

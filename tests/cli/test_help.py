"""`--help` in both languages, and completion in a real shell."""

import re
import shutil
import subprocess
import sys

import pytest

from compatcheck.cli.grammar import VERBS, arguments_of
from compatcheck.render.terminal import width


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize(("language", "start"), [("en", "usage:"), ("zh", "用法：")])
def test_help_names_every_flag_in_the_language(command, verb, language, start):
    outcome = command(verb, "--help", "--lang", language)
    assert (outcome.code, outcome.out[: len(start)]) == (0, start)
    assert all(one.name in outcome.out for one in arguments_of(verb) if one.is_flag)
    assert max(map(width, outcome.out.splitlines())) < 80


def test_help_follows_the_locale(command, monkeypatch):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    assert "显示本帮助" in command("-h").out


def test_version(command):
    assert re.fullmatch(r"compatcheck \d+\.\d+\.\d+\n", command("compare", "--version").out)


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("words", "offered"),
    [("rec", "recommend"), ("--dee", "--deep"), ("fix --dr", "--dry-run"), ("--lang z", "zh")],
)
def test_bash_completes(command, words, offered):
    script = command("--completion", "bash").out
    script += f"""
COMP_WORDS=(compatcheck {words}); COMP_CWORD={len(words.split())}
$(complete -p compatcheck | sed -E 's/.*-F ([^ ]+).*/\\1/'); echo "${{COMPREPLY[@]}}"
"""
    finished = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert finished.stdout.split() == [offered]

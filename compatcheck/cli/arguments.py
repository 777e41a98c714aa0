"""The command line's grammar."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn, Sequence

from compatcheck.base.errors import InputError
from compatcheck.base.release import __version__

_VERBS = {
    "check": "say whether this machine and this Paddle will work together (the default)",
    "recommend": "say what to install: Python, Paddle, the suite and its pins",
    "run": "check, run a job, and explain its failure: run -- python train.py",
    "explain": "give the cause of the failure in a log",
    "compare": "find the differences between reports, such as those of a cluster's nodes",
    "rules": "list the rules, or describe one",
}
_ON_A_MACHINE = ("check", "recommend", "explain")
_PLANNING = ("check", "recommend")  # these also take a machine that is not here
_ALL = tuple(_VERBS)
# flag: the verbs that take it, and argparse's settings
_OPTIONS: dict[str, tuple[Sequence[str], dict[str, Any]]] = {
    "--python": (
        ("check", "recommend"),
        {"metavar": "PATH", "help": "an interpreter, venv or conda environment to check"},
    ),
    "--from": (
        _ON_A_MACHINE,
        {
            "dest": "source",
            "metavar": "FILE",
            "help": "take the facts from a saved report or ticket; - is standard input",
        },
    ),
    "--here": (_ON_A_MACHINE, {"action": "store_true", "help": "add this machine's facts"}),
    "--gpu": (
        _PLANNING,
        {"action": "append", "metavar": "NAME", "help": 'plan for this GPU: "RTX 4090", 8.9, none'},
    ),
    "--driver": (_PLANNING, {"metavar": "VERSION", "help": "plan for this driver, such as 535"}),
    "--os": (_PLANNING, {"metavar": "NAME", "help": 'plan for windows, macos, "ubuntu 22.04"...'}),
    "--python-version": (_PLANNING, {"metavar": "VERSION", "help": "plan for this Python"}),
    "--device": (
        (*_ON_A_MACHINE, "run"),
        {"type": str.lower, "choices": ("auto", "gpu", "cpu"), "help": "what the job is to run on"},
    ),
    "--workload": (
        (*_ON_A_MACHINE, "run"),
        {"metavar": "NAME", "help": "the suite in use: paddleocr, ppdet, paddledetection==2.8"},
    ),
    "--deep": (
        ("check",),
        {"action": "store_true", "help": "also import Paddle and run small computations"},
    ),
    "--fail-on": (
        ("check",),
        {
            "choices": ("error", "warning", "never"),
            "default": "error",
            "help": "what makes the exit code 1 (default: error)",
        },
    ),
    "--ignore": (
        ("check", "run"),
        {"action": "append", "metavar": "ID", "help": "leave a rule out; may be repeated"},
    ),
    "--matrix": (_ALL, {"metavar": "DIR", "help": "a folder with your site's own entries"}),
    "--format": (_ALL, {"type": str.lower, "choices": ("text", "json", "markdown")}),
    "--output": (
        _ALL,
        {"metavar": "FILE", "help": "also save the result; {host} is this node's name"},
    ),
    "--lang": (_ALL, {"type": str.lower, "choices": ("en", "zh"), "help": "default: the locale's"}),
    "--no-redact": (
        _ALL,
        {"action": "store_true", "help": "keep user names, home folders and GPU UUIDs"},
    ),
}
_OPERANDS: dict[str, tuple[str, dict[str, Any]]] = {
    "explain": ("log", {"nargs": "?", "metavar": "LOG", "help": "default: standard input"}),
    "run": ("command", {"nargs": argparse.REMAINDER, "metavar": "-- COMMAND"}),
    "compare": ("reports", {"nargs": "+", "metavar": "REPORT_OR_FOLDER"}),
    "rules": ("rule", {"nargs": "?", "metavar": "ID"}),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(
            f"{message} (see {self.prog} --help)", f"用法错误：{message}（见 {self.prog} --help）"
        )


def _split_verb(argv: Sequence[str]) -> tuple[str, list[str]]:
    """The verb is the first word that is neither a flag nor a flag's value."""
    valued = [
        flag for flag, (_, settings) in _OPTIONS.items() if settings.get("action") != "store_true"
    ]
    for index, word in enumerate(argv):
        if word.startswith("-") or (index and argv[index - 1] in valued):
            continue
        if word not in _VERBS:
            verbs = ", ".join(_VERBS)
            raise InputError(
                f"unknown command {word!r}; try {verbs}", f"未知命令 {word!r}；可用的有 {verbs}"
            )
        return word, [*argv[:index], *argv[index + 1 :]]
    return "check", list(argv)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    verb, rest = _split_verb(argv)
    others = "\n".join(f"  {name:<11}{purpose}" for name, purpose in _VERBS.items())
    parser = _Parser(
        prog="compatcheck" if verb == "check" else f"compatcheck {verb}",
        description=_VERBS[verb],
        epilog=f"commands:\n{others}" if verb == "check" else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"compatcheck {__version__}")
    parser.set_defaults(verb=verb, python=None, source=None, here=False, deep=False, ignore=None)
    if verb in _OPERANDS:
        name, settings = _OPERANDS[verb]
        parser.add_argument(name, **settings)
    for flag, (verbs, settings) in _OPTIONS.items():
        if verb in verbs:
            parser.add_argument(flag, **settings)
    arguments = parser.parse_args(rest) if verb == "run" else parser.parse_intermixed_args(rest)
    for flag in ("python", "here", "deep"):
        if arguments.source is not None and getattr(arguments, flag):
            parser.error(f"--from probes nothing, so it cannot go with --{flag}")
    for flag, name in (
        ("python", "python"),
        ("from", "source"),
        ("output", "output"),
        ("matrix", "matrix"),
    ):
        if getattr(arguments, name) == "":  # an unset shell variable
            parser.error(f"--{flag} is empty")
    return arguments

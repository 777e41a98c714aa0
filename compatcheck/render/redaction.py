"""Takes a person's identity out of facts and log lines.

The rules run on the redacted Environment, so a saved report replays to the same findings.
"""

from __future__ import annotations

import re
from typing import Any, Mapping

from compatcheck.facts import visibility
from compatcheck.facts.environment import Environment
from compatcheck.facts.identity import HOME, HOST, SOMEONE, USER, Identity
from compatcheck.facts.knowledge import FrozenMap

_NAME = r"[^\s/\\\"':;,<>()|]+"
# A Windows user's name may hold spaces, but only a following separator shows where it ends.
_ANY_HOME = re.compile(
    rf"(?P<parent>\b[A-Za-z]:[\\/]+Users[\\/]+|/mnt/[a-z]/Users/)"
    rf"(?!Public\b)(?:{_NAME}(?: {_NAME}){{0,3}}(?=[\\/])|{_NAME})"
    rf"|(?P<posix>(?<![\w.~>-])/(?:home|Users)/|/home/){_NAME}",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?<![^\s\"'=:;,(])[^\s\"'=:;,(/\\]*[/\\][^\s\"';:,]*")
_SECRETS = (
    (re.compile(r"(?<=://)[^\s/]+@"), "<credentials>@"),
    (
        re.compile(
            r"(?i)((?:token|secret|password|passwd|signature|authorization|[?&_-]key)=)[^\s&\"']+"
        ),
        r"\1<secret>",
    ),
    (re.compile(r"\b(GPU|MIG)-(?:GPU-)?[0-9a-fA-F]{8}[0-9a-fA-F-]*"), r"\1-<uuid>"),
    (re.compile(r"(?i)(serial(?: number)? *: *)\d{6,}"), r"\1<serial>"),
    # A shell's prompt, and the prefix of NCCL's lines.
    (re.compile(r"(?<![\w.-])[\w.-]+@[\w.-]+(?=: ?[~/]| [^\s\]]+\][$#]| \S+ %)"), f"{USER}@{HOST}"),
    (re.compile(r"(?<![\w.-])[\w.-]+(?=:\d+:\d+ \[\d+\] )"), HOST),
)
# A user or a machine may be called any of these, and in a path they still mean something else.
_ORDINARY = frozenset(
    [
        "bin",
        "build",
        "conda",
        "cuda",
        "data",
        "dev",
        "env",
        "envs",
        "etc",
        "gpu",
        "home",
        "include",
        "lib",
        "lib64",
        "libs",
        "local",
        "localhost",
        "mnt",
        "nvidia",
        "opt",
        "paddle",
        "python",
        "python3",
        "root",
        "run",
        "share",
        "src",
        "sys",
        "system",
        "tmp",
        "user",
        "users",
        "usr",
        "var",
        "venv",
        "windows",
        "work",
    ]
)


def _distinctive(name: str) -> bool:
    return name.lower() not in _ORDINARY and (len(name) > 2 or not name.isascii())


def _word(name: str) -> str:
    return rf"(?<![^\W_])(?<!<){re.escape(name)}(?![^\W_])"


class Redactor:
    def __init__(self, identity: Identity, *, live: bool) -> None:
        """Unless the facts are `live`, any home folder in them is taken for their owner's."""
        self._live = live
        folders = [re.escape(one) for one in re.split(r"[\\/]+", identity.home.rstrip("\\/"))]
        home = r"(?<![\w.~>-])" + r"[\\/]+".join(folders) + r"(?![\w-]|\.\w)"
        on_windows = "\\" in identity.home
        own = len(folders) > 1 and identity.home.strip("/") not in _ORDINARY - {"root"}
        self._home = re.compile(home, re.IGNORECASE if on_windows else 0) if own else None
        names = (
            (identity.user, USER),
            (identity.host, HOST),
            (identity.host.partition(".")[0], HOST),
        )
        self._in_paths = [
            (re.compile(_word(name)), mark) for name, mark in names if _distinctive(name)
        ]
        self._in_prose = [(re.compile(_in_prose(name, mark)), mark) for name, mark in names if name]

    def text(self, text: str) -> str:
        for pattern, mark in _SECRETS:
            text = pattern.sub(mark, text)
        if self._home:
            text = self._home.sub(HOME, text)
        text = _PATH.sub(self._path, _ANY_HOME.sub(self._other_home, text))
        for pattern, mark in self._in_prose:
            text = pattern.sub(mark, text)
        return text

    def _other_home(self, match: re.Match[str]) -> str:
        parent = match.group("parent") or match.group("posix")
        nested = match.start() > 0 and match.string[match.start() - 1].isalnum()
        return parent + SOMEONE if self._live or nested or parent.startswith("/mnt/") else HOME

    def _path(self, match: re.Match[str]) -> str:
        # Below site-packages, names are those of packages.
        folder, packages, inside = match.group().partition("-packages")
        if not folder.startswith("//"):  # the rest of a URL
            for pattern, mark in self._in_paths:
                folder = pattern.sub(mark, folder)
        return folder + packages + inside

    def environment(self, environment: Environment) -> Environment:
        redacted: Environment = self._value(_number_gpus(_keep_home_fact(environment)))
        return redacted

    def _value(self, value: Any, field: str = "") -> Any:
        if isinstance(value, str):
            return value if field in _NO_IDENTITY else self.text(value)
        if hasattr(value, "_fields"):
            return type(value)(*map(self._value, value, value._fields))
        if isinstance(value, tuple):
            return tuple(self._value(one, field) for one in value)
        if isinstance(value, Mapping) and field not in _NO_IDENTITY:
            return FrozenMap({key: self._value(one) for key, one in value.items()})
        return value


# A host may be called A100 or Linux; these fields never hold its name.
_NO_IDENTITY = frozenset(
    [
        "system",
        "machine",
        "name",
        "model",
        "version",
        "cuda",
        "cudnn",
        "capability",
        "device",
        "gpu_archs",
        "kind",
        "found_via",
        "origin",
        "suite",
        "suites",
        "outcome",
        "failure",
        "packages",
        "distributions",
    ]
)


def _in_prose(name: str, mark: str) -> str:
    """Outside a path, a name that is also a word is replaced only where it must be a name."""
    if _distinctive(name) and not (name.isascii() and name.isalpha()):
        return _word(name)
    escaped = re.escape(name)
    if mark == USER:
        return rf"(?<![\w<.-]){escaped}(?=@\w)|(?<=[Uu]ser[ =]){escaped}(?=[,:;]|$)"
    return rf"(?:(?<=@)|(?<=://)|(?<=[Hh]ost[ =])|(?<=node )){escaped}\b|(?<=\[){escaped}(?=:\d)"


def _keep_home_fact(environment: Environment) -> Environment:
    paths = (
        environment.python.prefix,
        environment.python.executable,
        environment.paddle and environment.paddle.path,
    )
    homes = (_ANY_HOME.match(path) for path in paths if path)
    if any(home and not home.group().isascii() for home in homes):
        return environment._replace(os=environment.os._replace(ascii_home=False))
    return environment


def _number_gpus(environment: Environment) -> Environment:
    """Put numbers for UUIDs, in the GPUs and in the variable that selects among them."""
    gpus, variables = environment.gpus or (), dict(environment.variables)

    def numbered(match: re.Match[str]) -> str:
        named = [
            index for index, gpu in enumerate(gpus) if (gpu.uuid or "").startswith(match.group())
        ]
        return f"GPU-<{named[0]}>" if len(named) == 1 else "GPU-<uuid>"

    selection = variables.get(visibility.VARIABLE)
    if selection:
        variables[visibility.VARIABLE] = re.sub(r"(?<!-)GPU-[^,\s]*", numbered, selection)
    hidden = tuple(
        gpu._replace(uuid=f"GPU-<{index}>") if gpu.uuid else gpu for index, gpu in enumerate(gpus)
    )
    return environment._replace(gpus=hidden or environment.gpus, variables=variables)

"""What a log says about the machine that wrote it."""

from __future__ import annotations

import re
from typing import Any, Callable, Mapping

from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode
from compatcheck.formats.phrases import Clues, Pattern
from compatcheck.logs.merging import merge
from compatcheck.logs.searching import Excerpt, Match

_Facts = Mapping[str, Any]  # part of an Environment, as JSON data
_Reader = Callable[..., _Facts]  # takes the pattern's groups

_NUMBERS = r"(\d{1,4}(?:\.\d{1,4}){1,3})"
_RELEASE = r"(\d\.\d{1,2}\.\d{1,2}(?:[.-]?(?:a|b|rc|dev|post)\d{1,8})?)(?![\w-])"
_ARCHS = r"((?:\d{2,3} ){0,20}\d{2,3})"
_FOREIGN_PATH = r"[a-z]:[\\/][ -+\--~]{0,160}[^\x00-\x7f]"
_SMI_ROW = re.compile(
    r"\| {1,3}\d{1,2} {1,3}(\S[^|\n]{0,40}?) {1,30}(?:On|Off|WDDM|TCC) {0,3}\|"
    r"[^/]{0,120}/.{0,60}?\d{1,6}MiB {1,3}/ {1,3}(\d{1,6})MiB",
    re.DOTALL,
)


def _banner(capability: str, driver: str, runtime: str) -> _Facts:
    if "." not in capability:  # before 2.0, 6.1 was printed as 61
        capability = f"{capability[:-1]}.{capability[-1]}"
    return {
        "gpus": [{"capability": capability}],
        "driver": {"cuda": driver},
        "paddle": {"device": "gpu", "cuda": runtime},
    }


def _architectures(numbers: str, capability: str = "") -> _Facts:
    paddle = {"device": "gpu", "gpu_archs": [f"sm_{one}" for one in numbers.split()]}
    return {"paddle": paddle, **(_capability(capability) if capability else {})}


def _capability(digits: str) -> _Facts:
    return {"gpus": [{"capability": f"{digits[:-1]}.{digits[-1]}"}]}


def _nvidia_smi(version: str, cuda: str, table: str) -> _Facts:
    gpus = [
        # A name that the table cut short could pass for another card's.
        {"memory_mib": int(memory), **({} if "..." in name else {"name": name})}
        for name, memory in _SMI_ROW.findall(table)
    ]
    return {"driver": {"version": version, "cuda": cuda}, **({"gpus": gpus} if gpus else {})}


def _system(name: str) -> _Reader:
    return lambda: {"os": {"system": name}}


def _named_system(name: str) -> _Facts:
    first = name.split()[0].lower()
    system = {"windows": "Windows", "macos": "Darwin"}.get(first, "Linux")
    return {"os": {"system": system, "name": name.strip()}}


def _python(*numbers: str) -> _Facts:
    return {"python": {"version": ".".join(numbers)}}


def _release(version: str) -> _Facts:
    return {"paddle": {"version": version}}


def _build(with_cuda: str) -> _Facts:
    return {"paddle": {"device": "gpu" if with_cuda.lower() == "true" else "cpu"}}


def _foreign_path() -> _Facts:
    return {"os": {"system": "Windows"}, "model": {"ascii_path": False}}


def _library(key: str) -> _Reader:
    return lambda version: {"libraries": {key: {"version": version}}}


def _pattern(words: str, expression: str) -> Pattern:
    return Pattern(Clues((b" %s " % words.encode(),)), expression, is_phrase=False)


# Words that must be there, an expression for the lower-case log, and what its groups mean.
# Where two disagree, the later one counts: what Paddle printed outranks what a path suggests.
_READERS: Mapping[Pattern, _Reader] = {
    _pattern(words, expression): reader
    for words, expression, reader in (
        # Paths in tracebacks.
        ("file home", r'file "/home/', _system("Linux")),
        ("file root", r'file "/root/', _system("Linux")),
        ("dist packages", r"dist-packages/", _system("Linux")),
        ("file users", r'file "/users/', _system("Darwin")),
        ("file library", r'file "/library/', _system("Darwin")),
        ("file opt homebrew", r'file "/opt/homebrew/', _system("Darwin")),
        ("lib site packages", r"lib\\{1,2}site-packages\\", _system("Windows")),
        ("winerror", r"winerror \d", _system("Windows")),
        ("file c", r'file "c:[\\/]', _system("Windows")),
        ("file d", r'file "d:[\\/]', _system("Windows")),
        ("file e", r'file "e:[\\/]', _system("Windows")),
        (
            "linux gnu",
            r"-(x86_64|aarch64)-linux-gnu\.so",
            lambda machine: {"os": {"system": "Linux", "machine": machine}},
        ),
        ("python site packages", r"python([23])\.(\d{1,2})/site-packages", _python),
        ("python dist packages", r"python([23])\.(\d{1,2})/dist-packages", _python),
        ("python lib site packages", r"python([23])(\d{1,2})\\{1,2}lib\\", _python),
        # Windows paths of models, with a byte beyond ASCII.
        ("open file", rf"open file {_FOREIGN_PATH}", _foreign_path),
        ("paddlex official models", rf"{_FOREIGN_PATH}[^\n]{{0,99}}\.paddlex\\", _foreign_path),
        # summary_env.py. Its cuDNN comes from a header, which need not be the one that loads.
        ("paddle version", rf"paddle version: {_RELEASE}", _release),
        ("paddle with cuda", r"paddle with cuda: (true|false)", _build),
        (
            "paddle with cuda",
            r"paddle with cuda: \w{1,5}\s{1,9}os: (?!n/a|none)([a-z][a-z /]{1,40}[\d.]{0,12})",
            _named_system,
        ),
        ("libc version glibc", rf"libc version: glibc {_NUMBERS}", lambda v: {"os": {"glibc": v}}),
        ("python version", rf"python version: {_NUMBERS}", _python),
        (
            "python version cuda version",
            rf"python version: \S{{1,20}}\s{{1,9}}cuda version: {_NUMBERS}",
            _library("toolkit"),
        ),
        (
            "nvidia driver version",
            rf"nvidia driver version: {_NUMBERS}",
            lambda version: {"driver": {"version": version}},
        ),
        # NVIDIA's tools.
        (
            "cuda compilation tools",
            rf"cuda compilation tools, release {_NUMBERS}",
            _library("toolkit"),
        ),
        (
            "driver version cuda version",
            rf"driver version: {_NUMBERS} {{1,20}}cuda version: {_NUMBERS}(?=((?s:.{{0,3800}})))",
            _nvidia_smi,
        ),
        # The suites' headers.
        ("paddlepaddle", rf"paddlepaddle: {_RELEASE}", _release),
        ("paddle compiled with cuda", r"paddle compiled with cuda: (true|false)", _build),
        ("train with paddle", rf"train with paddle {_RELEASE}", _release),
        # Paddle itself. Only a GPU build prints these.
        ("out of memory error on gpu", "out of memory error on gpu", lambda: _build("true")),
        ("external cuda error", r"\(external\) +cuda error ?\(\d", lambda: _build("true")),
        ("external cudnn error", r"\(external\) +cudnn error ?\(\d", lambda: _build("true")),
        ("external cublas error", r"\(external\) +cublas error ?\(\d", lambda: _build("true")),
        ("works well on", r"works well on \d{1,2} gpu", lambda: _build("true")),
        (
            "you are using gpu version paddle",
            "you are using gpu version paddle",
            lambda: _build("true"),
        ),
        (
            "is compiled with cudnn",
            rf"is compiled with cudnn {_NUMBERS}, but cudnn version in your machine is {_NUMBERS}",
            lambda built, found: {"paddle": {"cudnn": built}, **_library("cudnn")(found)},
        ),
        (
            "device cudnn version",
            rf"device: \d{{1,2}}, cudnn version: {_NUMBERS}",
            _library("cudnn"),
        ),
        ("paddle installation with arch", rf"installation with arch: {_ARCHS}", _architectures),
        ("in your current machine is", r"in your current machine is (\d{2,3}),", _capability),
        (
            "but your current gpu is",
            rf"was compiled for {_ARCHS} ?, ?but your current gpu is (\d{{2,3}})",
            _architectures,
        ),
        (
            "capability driver api version",
            rf"capability: (\d{{1,2}}\.?\d),\s{{1,9}}driver api version: {_NUMBERS},"
            rf"\s{{1,9}}runtime api version: {_NUMBERS}",
            _banner,
        ),
    )
}
PATTERNS = tuple(_READERS)


def read(found: Mapping[Pattern, Match]) -> tuple[Environment, dict[str, tuple[Excerpt, ...]]]:
    """The log's facts, and the lines that gave them by top-level key."""
    environment = Environment()
    lines: dict[str, tuple[Excerpt, ...]] = {}
    for pattern, reader in _READERS.items():
        if pattern in found:
            facts = reader(*found[pattern].groups)
            environment = merge(environment, decode(Environment, facts))
            for key in facts:
                lines[key] = (*lines.get(key, ()), found[pattern].excerpt)
    return environment, lines

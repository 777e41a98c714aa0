"""pip's requirements files and the arguments of `pip install`, which share one grammar.

Requirements stay text here: packaging.requirements takes too long to import for a plain check.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
from functools import lru_cache
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, NoReturn, Sequence

from compatcheck.base.errors import InputError
from compatcheck.base.text import Text
from compatcheck.formats.documents import read_text

_MOST_FILES = 50
_MOST_LINES = 5000
_LONGEST_LINE = 100_000  # a locked requirement lists a hash for each of its wheels
_COMMENT = re.compile(r"(^|\s)#.*")
# Options whose value is no requirement. Any other option is taken for a switch.
_VALUED = (
    "--abi --cache-dir --cert --client-cert --config-settings -C --default-timeout --exclude-newer "
    "--global-option --hash --implementation --index-strategy --install-option --link-mode --log "
    "--no-binary --only-binary --platform --prefix --progress-bar --proxy --python -p "
    "--python-version --report --resolution --retries --root --root-user-action --src --target -t "
    "--timeout --trusted-host --upgrade-strategy --use-deprecated --use-feature"
)


class Line(NamedTuple):
    text: str  # a requirement with its marker, a wheel's address, or a path
    place: str  # requirements.txt:3


class Unresolved(NamedTuple):
    place: str
    why: Text


class Install:
    """What one run of pip is asked for. `locate` finds the file that `-r NAME` means."""

    def __init__(self, locate: Callable[[str], Path | None] = Path) -> None:
        self.requirements: list[Line] = []
        self.constraints: list[Line] = []
        self.index: str | None = None  # in place of PyPI
        self.extra_indexes: list[str] = []  # and pages of links
        self.upgrade = False
        self.unresolved: list[Unresolved] = []
        self._locate = locate
        self._read: set[tuple[str, bool]] = set()

    def add_file(self, path: Path, *, constraints: bool = False) -> None:
        """Raises InputError if this file cannot be read; one that it includes is only noted."""
        self._read.add((os.path.realpath(path), constraints))
        for number, line in _logical_lines(read_text(str(path)), path):
            self.add_line(line, f"{path}:{number}", path.parent, constraints=constraints)

    def add_line(self, line: str, place: str, folder: Path, *, constraints: bool = False) -> None:
        if not line.startswith("-"):
            requirement = re.split(r"\s--?[a-zA-Z]", line, maxsplit=1)[0].strip()
            (self.constraints if constraints else self.requirements).append(
                Line(requirement, place)
            )
            return
        try:
            words = shlex.split(line.replace("\\", "/"))
        except ValueError as error:
            self._refuse(place, error)
        else:
            self.add_arguments(words, place, folder.joinpath)

    def add_arguments(
        self, words: Sequence[str], place: str, locate: Callable[[str], Path | None] | None = None
    ) -> None:
        try:
            options, rest = _grammar().parse_known_args(words)
        except ValueError as error:
            self._refuse(place, error)
            return
        wanted = (word for word in (*rest, *options.editable) if not word.startswith("-"))
        self.requirements += [Line(word, place) for word in wanted]
        self.index = options.index or self.index
        self.extra_indexes += options.extra
        self.upgrade |= options.upgrade
        for names, constraints in ((options.requirement, False), (options.constraint, True)):
            for name in names:
                path = None if "://" in name else (locate or self._locate)(name)
                self._include(name, path, place, constraints)

    def _include(self, name: str, path: Path | None, place: str, constraints: bool) -> None:
        why = Text(f"{name} is not a file here", f"{name} 不是本地文件")
        if len(self._read) >= _MOST_FILES:
            why = Text(f"more than {_MOST_FILES} files", f"文件超过 {_MOST_FILES} 个")
        elif path and os.path.isfile(path):
            try:
                if (os.path.realpath(path), constraints) not in self._read:
                    self.add_file(path, constraints=constraints)
                return
            except InputError as error:
                why = error.text
        self.unresolved.append(Unresolved(place, why))

    def _refuse(self, place: str, error: ValueError) -> None:
        why = Text(f"pip's options cannot be read: {error}", f"无法解析 pip 的选项：{error}")
        self.unresolved.append(Unresolved(place, why))


def read_requirements(path: Path) -> Install:
    install = Install()
    install.add_file(path)
    return install


def _logical_lines(text: str, path: Path) -> Iterator[tuple[int, str]]:
    """Continued lines joined and comments dropped, each with the number of its first line."""
    pending: list[str] = []
    count = 0
    for number, line in enumerate([*text.splitlines(), ""], start=1):
        is_comment = line.lstrip().startswith("#")
        if line.endswith("\\") and not is_comment:
            pending.append(line.rstrip("\\"))
            continue
        joined = _COMMENT.sub("", "".join([*pending, "" if is_comment else line])).strip()
        count += bool(joined)
        if count > _MOST_LINES or len(joined) > _LONGEST_LINE:
            raise InputError(
                f"{path}: too long for a list of requirements", f"{path}：过长，不像是依赖列表"
            )
        if joined:
            yield number - len(pending), joined
        pending = []


class _Grammar(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


@lru_cache(maxsize=None)
def _grammar() -> _Grammar:
    grammar = _Grammar(add_help=False, allow_abbrev=False)
    for name in ("requirement", "constraint", "editable"):
        grammar.add_argument(f"--{name}", f"-{name[0]}", action="append", default=[])
    grammar.add_argument("--index-url", "-i", "--default-index", dest="index")
    extra = ("--extra-index-url", "--find-links", "-f", "--index")
    grammar.add_argument(*extra, dest="extra", action="append", default=[])
    grammar.add_argument("--upgrade", "-U", action="store_true")
    grammar.add_argument("-q", dest="ignored", action="store_true")  # for -qr and -qU
    grammar.add_argument(*_VALUED.split(), dest="ignored")
    return grammar

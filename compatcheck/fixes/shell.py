"""Commands for `sh`, `cmd` or PowerShell, in which foreign text stays an argument."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple, Sequence

from compatcheck.base.text import printable
from compatcheck.facts.environment import Environment
from compatcheck.facts.identity import HOME, IN_CMD, IN_POWERSHELL, IN_SH, SOMEONE

_PLACES = re.compile("|".join([rf"(^{HOME}(?=[/\\]|$)", *sorted(IN_SH.keys() - {HOME})]) + ")")
# What redaction took out, where this shell or any has no word to get it back.
_LOST = (SOMEONE, "<secret>", "<credentials>", "<address>", *IN_SH.keys() - {HOME})


class Unquotable(ValueError):
    """The shell has no safe spelling for this text, so no command can be offered."""


class Place(str):
    """An argument that is a path, and may hold the marks of redaction."""


class Shell(NamedTuple):
    windows: bool
    powershell: bool = False

    @classmethod
    def of(cls, environment: Environment) -> Shell:
        return cls(environment.os.system == "Windows")

    def call(self, argv: Sequence[str]) -> str:
        words = [self.path(one) if isinstance(one, Place) else self.word(one) for one in argv]
        # PowerShell takes a line that starts with a quote for text.
        return "& " * (self.powershell and words[0][0] == '"') + " ".join(words)

    def word(self, text: str) -> str:
        # Bare in all shells; anything else gets double quotes, which they read alike.
        if re.fullmatch(r"[\w./:=+-]+", text, re.ASCII):
            return text
        if self._quotes_twice or re.fullmatch(r"[\w./:=+<>,*~\[\] -]+", text, re.ASCII):
            return f'"{self._inside_quotes(text)}"'
        return shlex.quote(self._inside_quotes(text))

    def path(self, path: str) -> str:
        if self._quotes_twice:
            return f'"{self._quoted_path(path)}"'
        return "".join(
            f'"{IN_SH[part]}"' if part in IN_SH else shlex.quote(self._inside_quotes(part))
            for part in _PLACES.split(path)
            if part
        )

    def pip(self, *arguments: str) -> str:
        return self.call(["python", "-m", "pip", *arguments])

    def set(self, name: str, value: str) -> str:
        if self.powershell:
            return f'$env:{name} = "{self._inside_quotes(value)}"'
        if self.windows:
            return f'set "{name}={self._inside_quotes(value)}"'
        return f"export {name}={self.word(value)}"

    def unset(self, name: str) -> str:
        if self.powershell:
            return f"$env:{name} = $null"
        return f'set "{name}="' if self.windows else f"unset {name}"

    def activate(self, venv: str) -> str:
        if self.windows and not self.powershell:
            return "call " + self.path(f"{venv}\\Scripts\\activate.bat")
        folder = "Scripts" if self.windows else "bin"
        return ". " + self.path(
            f"{venv}/{folder}/{'Activate.ps1' if self.powershell else 'activate'}"
        )

    def add_library_folders(self, folders: Sequence[str]) -> str:
        name, separator = ("PATH", ";") if self.windows else ("LD_LIBRARY_PATH", ":")
        # An empty entry would put the working folder on the path.
        if self.powershell:
            added = separator.join(map(self._quoted_path, folders))
            return f"$env:{name} = \"{added}{separator}$env:{name}\".TrimEnd('{separator}')"
        if self.windows:
            return f'set "PATH={";".join(map(self._quoted_path, folders))};%PATH%"'
        added = ":".join(map(self.path, folders))
        return f'export LD_LIBRARY_PATH={added}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'

    def set_library_folders(self, folders: Sequence[str]) -> str:
        if not folders:
            return self.unset("LD_LIBRARY_PATH")
        if self.powershell:
            return f'$env:LD_LIBRARY_PATH = "{":".join(map(self._quoted_path, folders))}"'
        return f"export LD_LIBRARY_PATH={':'.join(map(self.path, folders))}"

    def as_root(self, command: str) -> str:
        # Root itself often has no sudo.
        return f"sudo {command}" if self.powershell else f"$(command -v sudo) {command}"

    def link(self, target: str, name: str) -> str:
        return f"ln -sf -- {self.path(target)} {self.path(name)}"

    def rename(self, old: str, new: str) -> str:
        verb = (
            "Move-Item -LiteralPath" if self.powershell else "move" if self.windows else "mv -n --"
        )
        return f"{verb} {self.path(old)} {self.path(new)}"

    @property
    def _quotes_twice(self) -> bool:
        return self.windows or self.powershell

    def _quoted_path(self, path: str) -> str:
        marks = IN_POWERSHELL if self.powershell else IN_CMD
        return "".join(marks.get(part) or self._inside_quotes(part) for part in _PLACES.split(path))

    def _inside_quotes(self, text: str) -> str:
        if any(mark in text for mark in _LOST) or printable(text) != text:
            raise Unquotable(text)
        # cmd expands % and !, and PowerShell $ and `, even inside double quotes.
        # A range's != is safe: cmd needs two marks, and a setting that is off by default.
        if self._quotes_twice and re.search('["%$`\u201c-\u201e]|!(?!=)', text):
            raise Unquotable(text)
        return text

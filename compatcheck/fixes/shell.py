"""Commands for `sh` or `cmd`, in which foreign text stays an argument."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple, Sequence

from compatcheck.base.text import printable
from compatcheck.facts.environment import Environment
from compatcheck.facts.identity import HOME, HOST, SOMEONE, USER

# How each shell gets back the names that redaction took out.
_PLACES = re.compile(rf"(^{HOME}(?=[/\\]|$)|{USER}|{HOST})")
_IN_SH = {HOME: '"$HOME"', USER: '"$(id -un)"', HOST: '"$(uname -n)"'}
_IN_CMD = {HOME: "%USERPROFILE%", USER: "%USERNAME%", HOST: "%COMPUTERNAME%"}


AS_ROOT = "$(command -v sudo) "  # root itself often has no sudo


class Unquotable(ValueError):
    """The shell has no safe spelling for this text, so no command can be offered."""


class Shell(NamedTuple):
    windows: bool

    @classmethod
    def of(cls, environment: Environment) -> Shell:
        return cls(environment.os.system == "Windows")

    def word(self, text: str) -> str:
        # Bare in both shells; anything else gets double quotes, which PowerShell reads alike.
        if re.fullmatch(r"[\w./:=+-]+", text, re.ASCII):
            return text
        if self.windows or re.fullmatch(r"[\w./:=+<>,*~\[\] -]+", text, re.ASCII):
            return f'"{self._inside_quotes(text)}"'
        return shlex.quote(self._inside_quotes(text))

    def path(self, path: str) -> str:
        if self.windows:
            return f'"{self._cmd_path(path)}"'
        parts = filter(None, _PLACES.split(self._inside_quotes(path)))
        return "".join(_IN_SH.get(part) or shlex.quote(part) for part in parts)

    def pip(self, *arguments: str) -> str:
        return " ".join(["python -m pip", *map(self.word, arguments)])

    def set(self, name: str, value: str) -> str:
        if self.windows:
            return f'set "{name}={self._inside_quotes(value)}"'
        return f"export {name}={self.word(value)}"

    def unset(self, name: str) -> str:
        return f'set "{name}="' if self.windows else f"unset {name}"

    def add_library_folders(self, folders: Sequence[str]) -> str:
        if self.windows:
            return f'set "PATH={";".join(map(self._cmd_path, folders))};%PATH%"'
        added = ":".join(map(self.path, folders))
        # An empty entry would put the working folder on the path.
        return f'export LD_LIBRARY_PATH={added}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'

    def set_library_folders(self, folders: Sequence[str]) -> str:
        if not folders:
            return self.unset("LD_LIBRARY_PATH")
        return f"export LD_LIBRARY_PATH={':'.join(map(self.path, folders))}"

    def import_first(self, module: str) -> str:
        """A `.pth` file's import runs as Python starts, ahead of any line of the job."""
        path = f"sysconfig.get_path('purelib') + '/import_{module}_first.pth'"
        return f"python -c \"import sysconfig; print('import {module}', file=open({path}, 'w'))\""

    def link(self, target: str, name: str) -> str:
        return f"ln -sf -- {self.path(target)} {self.path(name)}"

    def rename(self, old: str, new: str) -> str:
        return f"{'move' if self.windows else 'mv -n --'} {self.path(old)} {self.path(new)}"

    def _cmd_path(self, path: str) -> str:
        return "".join(
            _IN_CMD.get(part) or self._inside_quotes(part) for part in _PLACES.split(path)
        )

    def _inside_quotes(self, text: str) -> str:
        if SOMEONE in text or printable(text) != text:
            raise Unquotable(text)
        # cmd expands % and !, and PowerShell $ and `, even inside double quotes.
        if self.windows and re.search('["%!$`\u201c-\u201e]', text):
            raise Unquotable(text)
        return text

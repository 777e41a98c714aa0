"""Turns the marks of redaction in a finished command into words that its shell expands."""

from __future__ import annotations

import re

from compatcheck.facts.identity import HOME, IN_CMD, IN_POWERSHELL, IN_SH, SOMEONE
from compatcheck.render.secrets import ADDRESS, CREDENTIALS, SECRET

HOME_IN_COMMAND = "<home>"  # a command may hold a ~ of its own
_MARKS = (HOME_IN_COMMAND, SOMEONE, SECRET, CREDENTIALS, ADDRESS, *IN_SH.keys() - {HOME})
_FOR_POWERSHELL = r"^(?:\$env:|& |Move-Item )"
_FOR_CMD = r"""^set "|%\w+%|(?:[A-Za-z]:|<home>)\\"""


def respell(command: str) -> str:
    """A mark that no shell can expand is left in quotes, for the reader to fill in."""
    if not any(map(command.__contains__, _MARKS)):
        return command
    powershell = re.search(_FOR_POWERSHELL, command)
    windows = powershell or re.search(_FOR_CMD, command)
    words = IN_POWERSHELL if powershell else IN_CMD if windows else IN_SH
    quotes = '"' if windows else "\"'"
    escape = "" if windows else r"|\\(?=[\"'])[\"']"
    parts, quote = [], ""
    for part in re.split(f"({'|'.join(_MARKS)}|[{quotes}]{escape})", command):
        if part in _MARKS:
            word = words.get(HOME if part == HOME_IN_COMMAND else part, part)
            inside = quote == '"' or (quote and word == part)
            part = word if inside else f'{quote}"{word}"{quote}'
        elif len(part) == 1 and part in quotes and quote in ("", part):
            quote = "" if quote else part
        parts.append(part)
    return "".join(parts)

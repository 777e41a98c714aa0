"""The matrix's entry for a kind of message in a log. docs/explain.md describes each key."""

import re
from typing import Iterable, Literal, Mapping, Match, NamedTuple, Optional, Tuple

from compatcheck.base.text import Text
from compatcheck.facts.environment import Environment
from compatcheck.facts.findings import Area, Severity
from compatcheck.facts.knowledge import EMPTY
from compatcheck.formats.phrases import Pattern, names_in, patterns_of
from compatcheck.matrix.entries import Condition, Cure

CAPTURE = re.compile(r"\{([a-z]+)\}")
_OPTIONAL = re.compile(r"\[\[([^\]|]*\{[a-z]+\}.*?)(?:\|(.*?))?\]\]")


class Signature(NamedTuple):
    id: str
    cause: Literal["environment", "framework-bug", "user-code", "harmless"]
    match: Tuple[str, ...]  # phrases, of which one is enough
    message: Text
    example: str  # a log that gets this diagnosis first
    sources: Tuple[str, ...]
    area: Optional[Area] = None  # None for user code
    rank: int = 60  # the nearer to a root cause, the higher
    severity: Severity = "error"  # a warning is a message that a run can survive
    fix: Text = Text("", "")
    cure: Cure = Cure()
    last_error: bool = False  # `match` is too common to count anywhere but in the last error
    needs: Tuple[str, ...] = ()  # phrases, of which one must be somewhere in the log too
    absent: Tuple[str, ...] = ()  # phrases that rule it out
    when: Condition = EMPTY
    assumes: Condition = EMPTY  # unlike `when`, it counts only if it is known not to hold
    unless: Tuple[Condition, ...] = ()
    explained_by: Tuple[str, ...] = ()  # areas or ids of findings that say it more exactly
    example_machine: Environment = Environment()


def patterns(phrases: Iterable[str]) -> Tuple[Pattern, ...]:
    return tuple(pattern for phrase in phrases for pattern in patterns_of(phrase))


def chosen(text: Text, values: Mapping[str, str]) -> Text:
    """Of `[[one|other]]`, take the first if all its values are known, and else the second."""

    def choose(match: Match[str]) -> str:
        return match[1] if set(CAPTURE.findall(match[1])) <= set(values) else match[2] or ""

    return Text(_OPTIONAL.sub(choose, text.en), _OPTIONAL.sub(choose, text.zh))


def check_signature(signature: Signature) -> None:
    """Raise ValueError, naming the key, unless the keys make sense alone and together."""
    for key in ("match", "needs", "absent"):
        try:
            patterns(getattr(signature, key))
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    if not signature.match:
        raise ValueError("match: is empty")
    if (signature.area is None) == (signature.cause in ("environment", "framework-bug")):
        raise ValueError("area: goes with the causes environment and framework-bug, and no other")
    always_shown = (*chosen(signature.message, {}), *chosen(signature.fix, {}))
    for name in CAPTURE.findall("".join(always_shown)):
        if not all(name in names_in(pattern) for pattern in patterns(signature.match)):
            raise ValueError(f"match: not every phrase captures {{{name}}}")

"""Words for people, in both languages."""

import re
from typing import Iterable, Literal, NamedTuple, Optional

Language = Literal["en", "zh"]

# C0 and C1 controls, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


class Text(NamedTuple):
    en: str
    zh: str

    def say(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en


def sentences(parts: Iterable[Optional[Text]]) -> Text:
    """Join whole sentences, leaving out each None."""
    present = [part for part in parts if part]
    return Text(" ".join(part.en for part in present), "".join(part.zh for part in present))


def printable(value: str) -> str:
    """Spell out control characters, so that foreign text cannot steer a terminal."""
    if value.isprintable():
        return value
    return re.sub(_UNPRINTABLE, lambda match: ascii(match.group())[1:-1], value)

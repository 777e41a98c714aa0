"""Whether the conditions of a matrix entry hold in a Situation."""

from __future__ import annotations

import re
from typing import Any, Iterable, Mapping

from compatcheck.base import versions
from compatcheck.base.text import Text
from compatcheck.base.versions import Fit
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.matrix.conditions import INTENT_PATHS, NOT, PLACEHOLDER, is_pattern
from compatcheck.matrix.entries import Condition
from compatcheck.situation.situating import Situation

# These versions have two numbers, so 11.8 is exact, not vague.
_TWO_NUMBERS = (".cuda", ".capability", ".glibc")


def lookup(situation: Situation, path: str) -> Any:
    """The fact at a dotted path: a value, a tuple of values, None or UNKNOWN."""
    if path == "device":
        return situation.device or UNKNOWN
    if path == "workload":
        return situation.workloads
    if path == "gpu_count":
        return len(situation.gpus) if isinstance(situation.environment.gpus, tuple) else UNKNOWN
    if path.startswith("gpus."):
        if situation.environment.gpus is UNKNOWN:
            return UNKNOWN
        return tuple(_walk(gpu, path[len("gpus.") :]) for gpu in situation.gpus)
    return _walk(situation.environment, path)


def _walk(value: Any, path: str) -> Any:
    while path and value is not None and value is not UNKNOWN:
        if hasattr(value, "_fields"):
            name, _, path = path.partition(".")
            value = getattr(value, name, UNKNOWN)  # a site may misspell it, and is told so
        elif path in value:  # keys may hold dots: libssl.so.1.1
            return value[path]
        else:
            name, _, path = path.rpartition(".")
            value = value.get(name, UNKNOWN)
    return value


def holds(condition: Condition, situation: Situation) -> Fit:
    result = Fit.YES
    for path, test in condition.items():
        result = min(result, _fit(lookup(situation, path), test, path))
        if result is Fit.NO:
            break
    return result


def unknown_paths(condition: Condition, situation: Situation) -> list[str]:
    return [path for path in condition if holds({path: condition[path]}, situation) is Fit.UNKNOWN]


def _fit(fact: Any, test: Any, path: str) -> Fit:
    if fact is UNKNOWN:
        return Fit.UNKNOWN
    if test in ("present", "absent"):
        return _sure((fact not in (None, ())) == (test == "present"))
    if type(fact) is tuple:
        return max((_fit(one, test, path) for one in fact), default=Fit.NO)
    if fact is None:
        return Fit.NO
    if isinstance(test, bool):
        return _sure(fact is test)
    if isinstance(test, list):
        return _sure(fact in test)
    if is_pattern(test):
        return _sure(re.search(test[1:-1], str(fact), re.IGNORECASE) is not None)
    if test.startswith(NOT):
        inside = _fit(fact, test[len(NOT) :], path)
        return {Fit.YES: Fit.NO, Fit.NO: Fit.YES}.get(inside, inside)
    if isinstance(fact, int):
        return _sure(all(clause.contains(str(fact)) for clause in versions.clauses(test)))
    return versions.fit(str(fact), test, 2 if path.endswith(_TWO_NUMBERS) else 3)


def _sure(holding: bool) -> Fit:
    return Fit.YES if holding else Fit.NO


def evidence_for(paths: Iterable[str], situation: Situation) -> Mapping[str, object]:
    """The known facts at these paths, as JSON data."""
    facts = ((path, lookup(situation, path)) for path in paths)
    return {path: _plain(fact) for path, fact in facts if fact is not UNKNOWN}


def _plain(fact: Any) -> object:
    if hasattr(fact, "_fields"):
        return getattr(fact, "version", None) or "present"
    if isinstance(fact, tuple):
        known = [_plain(one) for one in fact if one is not UNKNOWN]
        return known[0] if len(known) == 1 else known
    return dict(fact) if isinstance(fact, Mapping) else fact


def fill(text: Text, situation: Situation) -> Text:
    """Put facts in place of `{paddle.version}` and the like."""

    def fact(match: re.Match[str]) -> str:
        path = match.group(1)
        if path.partition(".")[0] not in (*situation.environment._fields, *INTENT_PATHS):
            return match.group()
        value = evidence_for([path], situation).get(path, "?")
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    return Text(PLACEHOLDER.sub(fact, text.en), PLACEHOLDER.sub(fact, text.zh))

"""Names in an entry that are probably misspelt, so that it would never apply.

The first format accepted these, so they give a warning and not an error.
"""

from __future__ import annotations

from difflib import get_close_matches
from typing import Any, Collection, Iterator

from compatcheck.base.names import normalise
from compatcheck.base.text import Text
from compatcheck.facts.environment import Environment
from compatcheck.facts.gpus import Library
from compatcheck.matrix import conditions
from compatcheck.matrix.loader_entries import LoaderEntry
from compatcheck.matrix.loading import Matrix

_OTHER_LIBRARIES = ("toolkit", "cudart", "libcuda", "libGL")  # found without an entry


def doubts_about(record: Any, matrix: Matrix) -> Iterator[Text]:
    for key, value in zip(record._fields, record):
        for item in value if type(value) is tuple else (value,):
            if key in conditions.KEYS:
                for path, test in item.items():
                    yield from _path(path, matrix)
                    yield from _words(path, test, matrix)
            elif isinstance(item, Text):
                for path in dict.fromkeys(conditions.PLACEHOLDER.findall(item.en + item.zh)):
                    yield from _path(path, matrix) if "." in path else ()
            elif hasattr(item, "_fields") and not isinstance(item, Environment):
                yield from doubts_about(item, matrix)


def _path(path: str, matrix: Matrix) -> Iterator[Text]:
    top, _, rest = path.partition(".")
    if top == "packages" and rest:
        yield from _one_of(path, [f"packages.{normalise(rest)}"])
    elif top == "libraries" and rest:
        keys = {
            *_OTHER_LIBRARIES,
            *(one.key for one in matrix.entries("library", LoaderEntry)),
            *(one.id for one in matrix.system_libraries),
        }
        below = ("", *(f".{field}" for field in Library._fields))
        yield from _one_of(path, [f"libraries.{key}{fact}" for key in keys for fact in below])
    else:
        tops = (*Environment._fields, *conditions.INTENT_PATHS)
        yield from _one_of(path, [f"{one}.{rest}" if rest else one for one in tops])


def _words(path: str, test: object, matrix: Matrix) -> Iterator[Text]:
    known = {
        "os.system": ("Linux", "Windows", "Darwin"),
        "workload": tuple(suite.id for suite in matrix.suites),
    }
    for word in test if path in known and isinstance(test, list) else ():
        yield from _one_of(str(word), known[path])


def _one_of(name: str, known: Collection[str]) -> Iterator[Text]:
    if name in known:
        return
    near = "".join(get_close_matches(name, sorted(known), n=1))
    yield Text(
        f"no report has {name}." + (near and f" Did you mean {near}?"),
        f"报告中没有 {name}。" + (near and f"是否想写 {near}？"),
    )

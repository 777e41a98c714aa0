"""Which releases of a package have a public name. scripts/name_index.py writes the tables.

A name is `package.module`, `package.module:name`, `Class.attribute`, `function(argument`, or
`native:word` for what a compiled module binds.
"""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import Mapping, NamedTuple

from compatcheck.base import versions
from compatcheck.matrix import built_in

_FOLDER = "names/"
_SUFFIX = ".json.gz"


class Table(NamedTuple):
    package: str  # as it is imported
    distribution: str
    numbers: int  # how many numbers of a version make a series
    releases: tuple[str, ...]  # the last of each series, oldest first
    rows: Mapping[str, str]  # by name, a 1 for each release that has it and a 0 for the others


@lru_cache(maxsize=None)
def indexed_packages() -> tuple[str, ...]:
    return tuple(
        one[len(_FOLDER) : -len(_SUFFIX)] for one in built_in.files(f"{_FOLDER}*{_SUFFIX}")
    )


def table_for(module: str) -> Table | None:
    owners = (one for one in indexed_packages() if f"{module}.".startswith(f"{one}."))
    return next(map(table_of, owners), None)


@lru_cache(maxsize=None)
def table_of(package: str) -> Table:
    import gzip

    data = json.loads(gzip.decompress(built_in.read(_FOLDER + package + _SUFFIX)))
    rows = {name: row for row, names in data["names"].items() for name in names}
    return Table(package, data["distribution"], data["numbers"], tuple(data["releases"]), rows)


def releases_with(table: Table, row: str, installed: object) -> str | None:
    """The range of releases nearest to the installed one that have a name, newer ones first.

    None if the installed release has the name itself, as far as the table tells.
    """
    read = [versions.numbers(one) for one in table.releases]
    have = () if versions.is_develop(installed) else versions.numbers(installed)
    if have[: table.numbers] > read[-1][: table.numbers] and "0" in row:
        # Newer than the table. A name that came late may have gone again.
        read, row = [*read, have], row + "0"
    runs = [match.span() for match in re.finditer("1+", row)]
    newer = []
    if have:
        place = next((at for at, one in enumerate(read) if one >= have), len(read) - 1)
        # An earlier release of the series in which a name came may still lack it.
        if any(start <= place < stop and have >= read[start] for start, stop in runs):
            return None
        newer = [run for run in runs if run[0] >= place]
    start, stop = newer[0] if newer else runs[-1]
    floor = f">={table.releases[start]}"
    if stop == len(read):
        return floor
    ceiling = f"<{_series_after(read[stop - 1], read[stop], table.numbers)}"
    return f"{floor},{ceiling}" if newer else ceiling


def _series_after(last: tuple[int, ...], lacking: tuple[int, ...], numbers: int) -> str:
    """2.6 after 2.5.2, but 2 after 1.26.4 if the next release that was read is 2.0."""
    last, lacking = (*last, 0, 0), (*lacking, 0, 0)
    differs = next(at for at in range(numbers) if last[at] != lacking[at])
    return ".".join(map(str, (*last[:differs], last[differs] + 1)))

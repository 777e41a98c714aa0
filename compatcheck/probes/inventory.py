"""Every distribution in the checked environment's own folders, for `fix` and its undo."""

from __future__ import annotations

import csv
import os
import zlib
from pathlib import Path
from typing import Iterator

from compatcheck.probes.host import Interpreter
from compatcheck.probes.job.packages import Installed, Site, read_file
from compatcheck.probes.projects import around


def own_folders(interpreter: Interpreter) -> list[str]:
    """Not those of a base Python or of PYTHONPATH, which an installer leaves alone."""
    prefix = Path(os.path.realpath(interpreter.prefix))
    return [
        one
        for one in dict.fromkeys(interpreter.path)
        if one.endswith("-packages") and os.path.isdir(one)
        if prefix in around(Path(os.path.realpath(one))) or one == interpreter.user_site
    ]


def distributions(interpreter: Interpreter) -> dict[str, Installed]:
    site = Site(interpreter._replace(path=tuple(own_folders(interpreter))))
    # pip sets a package aside under a name that starts with ~.
    found = (site.find(name) for name in sorted(site.starting_with("")) if name[:1].isalnum())
    return {one.name: one for one in found if one}


def fingerprint(installed: Installed) -> int:
    """Tells apart two builds of one version, which declare different requirements."""
    return zlib.crc32(read_file(installed.metadata / "METADATA").encode())


def is_from_index(installed: Installed) -> bool:
    return not os.path.exists(installed.metadata / "direct_url.json")


def is_editable(installed: Installed) -> bool:
    return '"editable":true' in read_file(installed.metadata / "direct_url.json").replace(" ", "")


def files_of(installed: Installed) -> Iterator[str]:
    rows = csv.reader(read_file(installed.metadata / "RECORD").splitlines())
    return (row[0] for row in rows if row and not row[0].endswith(".pyc"))


def entries_of(installed: Installed) -> set[str]:
    """Its files and folders at the top of site-packages."""
    return {installed.entry, *(name.partition("/")[0] for name in files_of(installed))}


def is_whole(installed: Installed) -> bool:
    if installed.entry.endswith(".dist-info") and not os.path.exists(installed.metadata / "RECORD"):
        return False
    return all(os.path.lexists(os.path.join(installed.folder, one)) for one in files_of(installed))

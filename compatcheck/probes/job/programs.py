"""The suites and tools that a job here may start, and what would hide their modules."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Collection, NamedTuple

from compatcheck.facts.job import PADDLE, Checkout
from compatcheck.matrix.job_entries import Program
from compatcheck.matrix.loading import Matrix
from compatcheck.probes.job.modules import Finder, Module
from compatcheck.probes.job.packages import Site, installed_suites
from compatcheck.probes.job.requirements import declared_in

# Python has imported these before it puts the job's folder on the path.
LOADED_AT_START = (
    *("__main__", "abc", "codecs", "encodings", "io", "site", "stat", "zipimport"),
    *("os", "genericpath", "ntpath", "posixpath", "_collections_abc"),
    *("_frozen_importlib", "_frozen_importlib_external"),
)
# Careless wheels install these, and no library imports them.
_STRAYS = ("benchmarks", "docs", "examples", "scripts", "setup", "test", "tests", "tools", "utils")


class Start(NamedTuple):
    """A program that is here."""

    id: str
    package: str
    declared: list[str]
    imports: tuple[str, ...]
    script: Module | None = None
    tree: tuple[Module, ...] = ()  # the top-level modules of its checkout


def find_starts(
    site: Site, checkout: Checkout | None, finder: Finder, matrix: Matrix
) -> list[Start]:
    """The checkout first, then the installed ones. Of those that share a package, only one."""
    programs = matrix.entries("program", Program)
    marked = installed_suites(site, matrix.suites)
    starts = {
        one.package: _in_checkout(one, checkout.path, finder, matrix)
        for one in programs
        if checkout and checkout.path and one.id == checkout.suite
    }
    for one in sorted(programs, key=lambda one: one.id not in marked):
        installed = site.find(one.package)
        if installed and one.package not in starts:
            starts[one.package] = Start(one.id, one.package, installed.requires, one.imports)
    return list(starts.values())


def _in_checkout(program: Program, root: str, finder: Finder, matrix: Matrix) -> Start:
    markers = (name for one in matrix.suites if one.id == program.id for name in one.markers)
    tops = {name.partition("/")[0] for name in markers if "/" in name}
    tops |= {name.partition(".")[0] for name in program.imports}
    tree = tuple(filter(None, (finder.search(top, [root]) for top in sorted(tops))))
    start = Start(program.id, program.package, declared_in(Path(root)), program.imports, tree=tree)
    script = Path(root, program.script or "")
    if not script.is_file():
        return start
    name = ".".join(script.relative_to(root).with_suffix("").parts)
    return start._replace(imports=(), script=Module(name, str(script)))


def find_hiders(
    folders: Collection[str], finder: Finder, spared: Collection[str]
) -> dict[str, Module]:
    """The modules in the job's folders that the rest of the path has too."""
    hiders: dict[str, Module] = {}
    for folder in folders:
        for name in finder.listing(folder).keys() - {*spared, *_STRAYS, PADDLE, "__pycache__"}:
            real = finder.find(name)
            own = real and finder.search(name, [folder])
            if real and own and own.file and not _is_same_file(own.file, real.file):
                hiders.setdefault(name, own)
    return hiders


def _is_same_file(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)

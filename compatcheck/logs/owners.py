"""Whose code a traceback's frame is, as far as its path tells."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from compatcheck.matrix.loading import Matrix
from compatcheck.matrix.modules import requirement_for
from compatcheck.matrix.names import table_for

_INSTALLED = re.compile(
    r".*(?:(?:site|dist)-packages>?|\$site\w*)/(?:[^/]+\.egg/)?(google/\w+|\w+)", re.IGNORECASE
)
_STANDARD = re.compile(
    r"<frozen |.*/lib(?:64)?/python\d[\d.]*t?/|.*/python\d+\.zip/"
    r"|[a-z]:/.*(?:python|conda|envs/)[^/]*/lib/",
    re.IGNORECASE,
)
_LAUNCHER = re.compile(r".*/(?:bin/[\w-]+|[\w.-]+\.exe/__main__\.py)$")
_SUITE_SCRIPTS = ("tools", "deploy", "ppstructure")


class Owner(NamedTuple):
    kind: Literal["standard", "installed", "checkout", "user"]
    package: str = ""  # as it is imported

    @property
    def is_library(self) -> bool:
        return self.kind in ("installed", "checkout")


def suite_packages(matrix: Matrix) -> set[str]:
    folders = (one.partition("/")[0] for suite in matrix.suites for one in suite.markers[1:])
    return {*folders, *(name for suite in matrix.suites for name in (suite.package, suite.name))}


def owner_of(path: str, matrix: Matrix) -> Owner:
    if installed := _INSTALLED.match(path):
        return Owner("installed", installed[1].replace("/", "."))
    if _STANDARD.match(path) or _LAUNCHER.match(path):
        return Owner("standard")
    parts = path.split("/")
    # The innermost first: a project called paddle may hold a checkout with ppdet in it.
    for at in reversed(range(len(parts) - 1)):
        if _is_package(parts[at], parts[at + 1 :], matrix):
            return Owner("checkout", parts[at])
        for suite in matrix.suites if parts[at + 1] in _SUITE_SCRIPTS else ():
            if parts[at].startswith(suite.name):
                return Owner("checkout", suite.name)
    return Owner("user")


def _is_package(folder: str, inside: list[str], matrix: Matrix) -> bool:
    """People name their own folders after libraries, so what lies inside must fit too."""
    table = table_for(folder)
    of_suite = folder.islower() and folder in suite_packages(matrix)
    if not (table or of_suite or requirement_for(folder, matrix)):
        return False
    if inside == ["__init__.py"]:
        return True
    if table:
        return f"{folder}.{inside[0].partition('.')[0]}" in table.rows
    return len(inside) > 1 and all(part.islower() and part.isidentifier() for part in inside[:-1])

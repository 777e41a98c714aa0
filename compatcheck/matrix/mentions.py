"""Which packages and variables the matrix speaks of, and so which ones a report records."""

from __future__ import annotations

from functools import lru_cache

from compatcheck.matrix import built_in
from compatcheck.matrix.faults import Case, Fault, Log
from compatcheck.matrix.loading import Matrix
from compatcheck.matrix.signatures import Signature


@lru_cache(maxsize=2)
def mentioned_paths(matrix: Matrix) -> set[str]:
    compiled = built_in.compiled()
    if compiled and not matrix.has_site:
        return set(compiled.mentioned)
    faults = matrix.faults
    holders: list[Fault | Case | Log | Signature] = [
        *faults,
        *(case for fault in faults for case in fault.cases),
        *(log for fault in faults for log in fault.logs),
        *matrix.entries("signature", Signature),
    ]
    conditions = [condition for one in holders for condition in (one.when, *one.unless)]
    conditions += [one.assumes for one in holders if isinstance(one, Signature)]
    return {path for condition in conditions for path in condition}


def _under(prefix: str, matrix: Matrix) -> set[str]:
    return {path[len(prefix) :] for path in mentioned_paths(matrix) if path.startswith(prefix)}


def mentioned_packages(matrix: Matrix) -> set[str]:
    names = _under("packages.", matrix)
    names.update(suite.package for suite in matrix.suites)
    names.update(dependency.id for dependency in matrix.dependencies)
    return names | {"tensorrt"}


def mentioned_variables(matrix: Matrix) -> set[str]:
    return _under("variables.", matrix)

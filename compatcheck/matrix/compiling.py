"""Makes the compiled matrix that a wheel carries. hatch_build.py calls this."""

from __future__ import annotations

import pickle

from compatcheck.matrix import built_in
from compatcheck.matrix.loading import FILES, Matrix
from compatcheck.matrix.mentions import mentioned_paths
from compatcheck.matrix.validation import SHAPES

_PROTOCOL = 4  # the same bytes, whichever Python builds the wheel and whichever reads it


def compile_matrix() -> bytes:
    matrix = Matrix()
    entries: dict[str, dict[str, bytes]] = {}
    for kind, pattern in FILES.items():
        matrix.entries(kind, SHAPES[kind])  # refuses an id that two files use
        entries[kind] = {
            name: pickle.dumps(matrix.entries(kind, SHAPES[kind], name), _PROTOCOL)
            for name in built_in.files(pattern)
        }
    files = tuple(built_in.files("**/*.*"))
    mentioned = tuple(sorted(mentioned_paths(matrix)))
    return pickle.dumps(built_in.Compiled(matrix.date, files, mentioned, entries), _PROTOCOL)

"""Whether Paddle and the suites can write where they keep their downloads. Nothing is written."""

from __future__ import annotations

import os
from typing import NamedTuple

from compatcheck.facts.files import Cache
from compatcheck.probes.host import Host
from compatcheck.probes.system import read_identity


class _Place(NamedTuple):
    folder: str  # in the home folder
    variable: str = ""  # that moves it
    inside: str = ""  # a folder that the package makes there


_DATASETS = _Place(".cache/paddle", inside="dataset")
_PLACES = {
    "home": _Place(""),
    "paddle": _DATASETS,
    "weights": _Place(".cache/paddle", inside="weights"),
    "paddlex": _Place(".paddlex", "PADDLE_PDX_CACHE_HOME", "locks"),
    "paddleocr": _Place(".paddleocr", "PADDLE_OCR_BASE_DIR", "whl"),
    "paddlenlp": _Place(".paddlenlp", "PPNLP_HOME", "models"),
    "paddleseg": _Place(".paddleseg", "SEG_HOME", "dataset"),
    "paddlespeech": _Place(".paddlespeech", "PPSPEECH_HOME", "models"),
    "paddleclas": _Place(".paddleclas", inside="inference_model"),
}


def read_caches(host: Host) -> dict[str, Cache]:
    home = read_identity(host).home
    caches = {name: _cache(host, home, place) for name, place in _PLACES.items()}
    if caches["home"].state != "writable":  # then newer Paddles take the temporary folder
        caches["temporary"] = _cache(host, _temporary_folder(host), _DATASETS)
    return caches


def _cache(host: Host, parent: str, place: _Place) -> Cache:
    root = host.variables.get(place.variable) or os.path.join(parent, place.folder)
    path = os.path.normpath(os.path.join(host.folder, root, place.inside))
    nearest = path
    while not os.path.lexists(nearest) and os.path.dirname(nearest) != nearest:
        nearest = os.path.dirname(nearest)
    if _is_writable(nearest):
        # Paddle asks whether the home folder is writable, and does not make it.
        state = "writable" if place.folder or nearest == path else "uncreatable"
    else:
        state = "read-only" if os.path.isdir(path) else "uncreatable"
    plain = state == "writable" and path.isascii()  # a report of a good machine stays short
    cache = Cache(state=state, ascii_path=path.isascii())
    return cache if plain else cache._replace(path=path)


def _is_writable(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)


def _temporary_folder(host: Host) -> str:
    """In the order of `tempfile.gettempdir`, which would write a file to find out."""
    named = (host.variables.get(name) for name in ("TMPDIR", "TEMP", "TMP"))
    system = (str(host.root / name) for name in ("tmp", "var/tmp", "usr/tmp"))
    return next(filter(_is_writable, (*filter(None, named), *system)), str(host.folder))

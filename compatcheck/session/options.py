"""The matrix and the language that a run uses."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from compatcheck.base.text import Language
from compatcheck.matrix.loading import Matrix
from compatcheck.rules.engine import CODED_RULES

_CHINESE = 0x04  # the primary language in a Windows LANGID


def load_matrix(site: str | os.PathLike[str] | None) -> Matrix:
    if not site:
        return Matrix()
    from compatcheck.matrix.validation import load_site

    return load_site(Path(site).expanduser(), reserved={rule.id for rule in CODED_RULES})


def locale_language() -> Language:
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    locale = next(filter(None, names), "")
    if locale not in ("", "C", "POSIX"):  # gettext honours LANGUAGE only under a real locale
        locale = os.environ.get("LANGUAGE") or locale
    if not locale and sys.platform == "win32":
        import ctypes

        chinese = ctypes.WinDLL("kernel32").GetUserDefaultUILanguage() & 0x3FF == _CHINESE
        return "zh" if chinese else "en"
    return "zh" if locale.lower().startswith("zh") else "en"

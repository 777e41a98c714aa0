"""The matrix and the language that a run uses."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from compatcheck.base.text import Language, Text
from compatcheck.matrix.loading import Matrix
from compatcheck.rules.engine import CODED_RULES, all_rules
from compatcheck.situation.intent import Intent

_CHINESE = 0x04  # the primary language in a Windows LANGID


def load_matrix(site: str | os.PathLike[str] | None) -> Matrix:
    if not site:
        return Matrix()
    from compatcheck.matrix.validation import load_site

    return load_site(Path(site).expanduser(), reserved={rule.id for rule in CODED_RULES})


def warning(doubt: Text) -> Text:
    return Text(f"warning: {doubt.en}", f"警告：{doubt.zh}")


def finding_ids(matrix: Matrix, sought: str) -> list[str]:
    """--deep also gives the ids of diagnoses. They are loaded only if no rule has the sought id."""
    ids = [rule.id for rule in all_rules(matrix)]
    return ids if sought in ids else [*ids, *(one.id for one in matrix.signatures)]


def doubts(matrix: Matrix, intent: Intent) -> list[Text]:
    """Warnings about settings that are accepted, but look misspelt and so do nothing."""
    unknown = (
        Text(f"no rule has the id {name[:80]!r}.", f"没有 id 为 {name[:80]!r} 的规则。")
        for name in intent.ignore
        if name not in finding_ids(matrix, name)
    )
    return [warning(one) for one in (*matrix.doubts, *unknown)]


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

"""The `pyinstaller40` entry point."""

from __future__ import annotations

import os


def hook_folders() -> list[str]:
    return [os.path.dirname(__file__)]

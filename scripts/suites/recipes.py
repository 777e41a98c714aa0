"""The pairs that the table is to have."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tomli


def recipes() -> dict[str, dict[str, Any]]:
    """By name, each with the file's defaults filled in."""
    data = tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    shared = {"python": data["python"], "paddles": data["paddles"], "commit": None, "variables": {}}
    return {name: {**shared, **recipe} for name, recipe in data["recipe"].items()}

"""Writes docs/planner.html: `python -m scripts.page`."""

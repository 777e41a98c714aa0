"""Environments that are not built yet, installed on paper from a file or a list of pins."""

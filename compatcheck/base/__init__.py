"""Versions, names, bilingual text and errors: what every other folder uses."""

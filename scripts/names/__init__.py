"""The parts of name_index.py."""

"""Causes that follow from who failed and on what, with no signature of the message."""

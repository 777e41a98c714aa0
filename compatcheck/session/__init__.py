"""One run from start to end, shared by the command and the Python API."""

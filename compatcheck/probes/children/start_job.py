"""Starts jobs/steps.py in the checked interpreter, where compatcheck need not be installed."""

import importlib
import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    steps = importlib.import_module("children.jobs.steps")
    del sys.path[0]
    steps.main(*sys.argv[1:])
    os._exit(0)  # Paddle's shutdown is slow and is not on trial

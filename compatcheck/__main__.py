"""The process behind `compatcheck` and `python -m compatcheck`."""

import gc
import os
import sys


def run() -> None:
    # Starting up makes many objects and no garbage, and nothing needs collecting at the end.
    gc.set_threshold(200_000)
    from compatcheck.cli.process import finish

    code = finish()
    gc.freeze()
    sys.exit(code)


def _leave_the_working_folder() -> None:
    """`python -m` puts it first on the path, where a user's csv.py would stand in for Python's."""
    try:
        here = os.getcwd()
    except OSError:
        sys.path.insert(0, "")  # for a deleted folder Python adds nothing
        here = ""
    if sys.path[0] == here and not getattr(sys.flags, "safe_path", sys.flags.isolated):
        # The first entry stays one that the checked job would not have.
        sys.path[0] = os.path.dirname(os.__file__)
        if here == os.path.dirname(os.path.dirname(__file__)):  # our dependencies may lie here too
            sys.path.append(here)


if __name__ == "__main__":
    _leave_the_working_folder()
    run()

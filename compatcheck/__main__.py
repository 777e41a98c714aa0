"""The process behind `compatcheck` and `python -m compatcheck`."""

import gc
import sys


def run() -> None:
    # Starting up makes many objects and no garbage, and nothing needs collecting at the end.
    gc.set_threshold(200_000)
    from compatcheck.cli.main import main

    code = main()
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    run()

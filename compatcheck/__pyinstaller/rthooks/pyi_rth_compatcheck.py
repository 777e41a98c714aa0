"""A frozen program has no Python to start. It becomes our child here, before the app begins."""


def _become_a_child() -> None:
    import os
    import sys

    sys._compatcheck_hook = True  # type: ignore[attr-defined]
    module = {
        "checker": "compatcheck.session.checker",
        "cpuid": "compatcheck.probes.children.cpuid",
        "nvml": "compatcheck.probes.children.nvml",
    }.get(os.environ.get("COMPATCHECK_CHILD", ""))
    if "COMPATCHECK_CHILD" not in os.environ:
        return
    try:
        import runpy

        # A windowed program has no streams of its own.
        with open(1, "w", closefd=False) as sys.stdout, open(2, "w", closefd=False) as sys.stderr:
            if module:
                runpy.run_module(module, run_name="__main__")
    finally:
        os._exit(0)


_become_a_child()
del _become_a_child

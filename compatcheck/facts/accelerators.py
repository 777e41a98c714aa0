"""Facts about an accelerator that is not NVIDIA's."""

from typing import NamedTuple, Tuple

from compatcheck.facts.knowledge import UNKNOWN, Fact


class AcceleratorState(NamedTuple):
    cards: Fact[int] = UNKNOWN  # counted by their device nodes
    missing_nodes: Tuple[str, ...] = ()
    closed_nodes: Tuple[str, ...] = ()  # needed, and this user may not open them
    driver: Fact[str] = UNKNOWN
    runtime: Fact[str] = UNKNOWN  # the version of the vendor's software
    built_with: Fact[str] = UNKNOWN  # the runtime that the plug-in was built with
    plugin: Fact[str] = UNKNOWN  # the file that `import paddle` loads
    missing_libraries: Fact[Tuple[str, ...]] = UNKNOWN  # of the plug-in
    library_folders: Tuple[str, ...] = ()  # with these on the loader's path, none would be missing
    scripts: Tuple[str, ...] = ()  # the vendor's, which set its variables
    tool_error: Fact[str] = UNKNOWN  # None if the vendor's tool ran well

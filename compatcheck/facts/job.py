"""Facts about what the job will import."""

from typing import Literal, Mapping, NamedTuple, Optional, Tuple

from compatcheck.facts.knowledge import EMPTY, UNKNOWN, Fact

PADDLE = "paddle"  # stands for any of its distributions
FlawKind = Literal["missing", "lacking", "hidden", "removed", "numpy-abi", "too-old"]
# When the job meets a flaw: as it is imported, when some of its code runs, or perhaps never.
Reach = Literal["import", "later", "unknown"]


class Checkout(NamedTuple):
    """The suite whose source tree the command runs in."""

    suite: Fact[str] = UNKNOWN
    version: Fact[str] = UNKNOWN
    path: Fact[str] = UNKNOWN  # its top folder


class Flaw(NamedTuple):
    """Something that Paddle, a suite or a tool imports, and that is not as it must be."""

    kind: FlawKind
    module: str  # `module:name` where a name is asked for
    reach: Reach
    program: str  # paddle, or the id of the suite or the tool that leads to it
    importer: Optional[str] = None  # the distribution whose code asks for it
    place: Optional[str] = None  # that code: yaml/loader.py:12
    package: Optional[str] = None  # the distribution that should give it
    file: Optional[str] = None  # that hides it, is gone, or was built for NumPy 1
    versions: Mapping[str, Optional[str]] = EMPTY  # it holds only while these stay as they were


class Job(NamedTuple):
    """What reading the job's import statements showed. Nothing is imported for it."""

    programs: Fact[Tuple[str, ...]] = UNKNOWN  # the suites and tools that were read
    flaws: Fact[Tuple[Flaw, ...]] = UNKNOWN
    zlib_first: Fact[bool] = UNKNOWN  # a .pth file imports zlib as Python starts
    modules_searched: Fact[bool] = UNKNOWN  # for the next two; only where they could do harm
    # Distributions whose compiled modules decompress data as they load, by when the job loads them.
    decompress_at_import: Fact[Tuple[str, ...]] = UNKNOWN
    decompress_later: Fact[Tuple[str, ...]] = UNKNOWN
    overwritten: Fact[Tuple[str, ...]] = UNKNOWN  # whose compiled modules are now another's

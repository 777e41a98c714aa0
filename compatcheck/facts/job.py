"""Facts about what the job will import."""

from typing import NamedTuple

from compatcheck.facts.knowledge import UNKNOWN, Fact


class Checkout(NamedTuple):
    """The suite whose source tree the command runs in."""

    suite: Fact[str] = UNKNOWN
    version: Fact[str] = UNKNOWN
    path: Fact[str] = UNKNOWN  # its top folder

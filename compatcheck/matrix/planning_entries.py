"""The entry types for what is not installed yet. docs/planning.md describes each key."""

from typing import Mapping, NamedTuple, Optional, Tuple

from compatcheck.facts.knowledge import EMPTY


class Image(NamedTuple):
    """A family of base images. Every entry whose pattern fits a name adds what it knows."""

    id: str
    pattern: str  # its groups may be python, paddle, cuda and cudnn
    example: str
    sources: Tuple[str, ...]
    python: Optional[str] = None  # the distribution's own, once it is installed
    # By key of `libraries`: the system packages that are known not to bring that library.
    lacks: Mapping[str, str] = EMPTY


class Declaration(NamedTuple):
    """What a release of a suite requires, of the packages that the matrix names."""

    id: str  # paddleocr==2.7.3
    requires: Tuple[str, ...]
    sources: Tuple[str, ...]

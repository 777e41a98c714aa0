"""Facts about the folders that a job writes to, and about an exported model."""

from typing import NamedTuple, Tuple

from compatcheck.facts.knowledge import UNKNOWN, Fact


class Cache(NamedTuple):
    path: Fact[str] = UNKNOWN
    state: Fact[str] = UNKNOWN  # writable (or can be made), read-only, uncreatable
    ascii_path: Fact[bool] = UNKNOWN  # redaction hides the name, so this is its own fact


class Model(NamedTuple):
    path: Fact[str] = UNKNOWN  # without a suffix
    ascii_path: Fact[bool] = UNKNOWN
    format: Fact[str] = UNKNOWN  # pir, pdmodel, both, checkpoint; None with only parameters
    pir_version: Fact[int] = UNKNOWN
    program: Fact[str] = UNKNOWN  # whole, damaged
    parameters: Fact[str] = UNKNOWN  # whole, missing, cut, foreign (another kind of file)
    operators: Fact[Tuple[str, ...]] = UNKNOWN  # of a PIR program

"""What `--deep` measured."""

from typing import Literal, NamedTuple


class Trial(NamedTuple):
    """One computation of --deep."""

    name: str  # import, round-trip, matmul, convolution, backward, or a known issue's id
    device: str  # cpu, gpu:0
    outcome: Literal["passed", "wrong", "raised", "crashed", "hung", "fell-back"]
    detail: str = ""

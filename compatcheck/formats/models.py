"""Paddle's exported models: a program, as PIR's JSON or as a protobuf, and a file of tensors.

The field numbers are those of Paddle's framework.proto. Damage raises ValueError.
"""

from __future__ import annotations

import json
import math
import re
import struct
from typing import BinaryIO, Iterator, NamedTuple

_MOST_OPERATORS = 500
_OPERATOR = re.compile(r"1\.(\w{1,80})")  # dialect 1 is pd_op
_DENSE_TENSOR, _FEED, _FETCH = 7, 9, 10
# By VarType: bool, int16, int32, int64, fp16, fp32, fp64, uint8, int8, bf16, complex64 and 128.
_BYTES = {0: 1, 1: 2, 2: 4, 3: 8, 4: 2, 5: 4, 6: 8, 20: 1, 21: 1, 22: 2, 23: 8, 24: 16}


class Program(NamedTuple):
    tensors: int | None  # that it loads; None if it loads other things too, such as a vocabulary
    pir_version: int | None = None
    operators: tuple[str, ...] = ()


def read_pir(data: bytes) -> Program:
    parameters: set[str] = set()
    operators: set[str] = set()

    def note(node: dict[str, object]) -> dict[str, object] | None:
        kind, attributes = node.get("#"), node.get("A")
        if kind == "p" and isinstance(attributes, list):
            # The first flag of "OA" is `persistable`. An LSTM's dropout state is not saved.
            name, flags = str(attributes[-1]), node.get("OA")
            if flags[0] if isinstance(flags, list) else "non_persistable" not in name:
                parameters.add(name)
        elif "O" in node and (operator := _OPERATOR.fullmatch(str(kind))):
            operators.add(operator[1])
        return None if kind else node  # the graph itself is not kept

    try:
        version = int(json.loads(data, object_hook=note)["base_code"]["version"])
    except (LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError("not a PIR program") from error
    return Program(len(parameters), version, tuple(sorted(operators))[:_MOST_OPERATORS])


def read_pdmodel(data: bytes) -> Program:
    blocks = _values(data, 1)
    if not blocks:
        raise ValueError("no block")
    kinds = {}
    for variable in (one for block in blocks for one in _values(block, 3)):
        fields = dict(_fields(variable))
        if fields.get(3):  # persistable
            kinds[fields.get(1)] = dict(_fields(fields.get(2, b""))).get(1)
    loaded = [kind for kind in kinds.values() if kind not in (_FEED, _FETCH)]
    return Program(len(loaded) if set(loaded) <= {_DENSE_TENSOR} else None)


def parameters_state(file: BinaryIO, tensors: int) -> str | None:
    """whole, cut or foreign; None for a type that is not known here. Only headers are read."""
    end = file.seek(0, 2)
    file.seek(0)
    try:
        for _ in range(tensors):
            version, levels = struct.unpack("<IQ", file.read(12))
            if version or levels > 64:
                return "foreign"
            for _ in range(levels):
                file.seek(min(end, struct.unpack("<Q", file.read(8))[0]), 1)
            _, length = struct.unpack("<II", file.read(8))
            if length > end - file.tell():
                return "cut"
            kind, shape = _description(file.read(min(length, 1024)))
            if kind not in _BYTES:
                return None
            size = _BYTES[kind] * math.prod(shape)
            if size > end - file.tell():
                return "cut"
            file.seek(size, 1)
    except struct.error:
        return "cut"
    except ValueError:
        return "foreign"
    return "whole"


def _description(message: bytes) -> tuple[int, list[int]]:
    """A tensor's type and shape."""
    numbers = [(key, value) for key, value in _fields(message) if isinstance(value, int)]
    return dict(numbers).get(1, -1), [value for key, value in numbers if key == 2]


def _values(message: bytes | int, number: int) -> list[bytes | int]:
    return [value for key, value in _fields(message) if key == number]


def _fields(message: bytes | int) -> Iterator[tuple[int, bytes | int]]:
    """These messages hold only numbers and nested messages, so protobuf is not worth loading."""
    if isinstance(message, int):
        raise ValueError("a number in place of a message")
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        value, position = _varint(message, position)
        if tag & 7 == 0:
            yield tag >> 3, value
        elif tag & 7 == 2 and position + value <= len(message):
            yield tag >> 3, message[position : position + value]
            position += value
        else:
            raise ValueError("cut short, or no protobuf")


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    raise ValueError("cut short")

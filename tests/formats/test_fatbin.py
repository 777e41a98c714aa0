import contextlib
import io
import re

import pytest
from hypothesis import given

from compatcheck.formats.binary import FormatError, Reader, Span
from compatcheck.formats.elf import Elf
from compatcheck.formats.fatbin import dominant_architectures
from tests.binaries import FUZZ, built, container, damaged, reader_of


def gpu_code(name):
    reader = reader_of(built(name))
    return reader.read(*Elf(reader).gpu_code())


def architectures(section):
    return dominant_architectures(reader_of(section), Span(0, len(section)))


def test_a_stray_container_adds_nothing():
    assert architectures(gpu_code("kernels.elf")) == ("sm_75", "sm_86", "compute_86")


def test_suffixes():
    expected = ("sm_90a", "sm_100f", "sm_120", "compute_90a", "compute_100f")
    assert architectures(gpu_code("suffixes.elf")) == expected


def test_padding_between_and_after_containers():
    padded = container(61, 75) + bytes(8)
    assert architectures(container(90) + bytes(8) + padded * 2) == ("sm_61", "sm_75")


def test_the_sample_spans_the_whole_section():
    assert architectures(container(80) * 300 + container(61, 80) * 400) == ("sm_61", "sm_80")


def test_only_a_sample_of_the_entries_is_read():
    class Counting(io.BytesIO):
        reads = 0

        def read(self, size):
            self.reads += 1
            return super().read(size)

    section = container(61, 70, 75, 80, 86) * 700
    stream = Counting(section)
    dominant_architectures(Reader(stream), Span(0, len(section)))
    assert stream.reads < 1000


@pytest.mark.parametrize(
    "section",
    [
        b"",
        bytes(10**6),
        container(),
        container(75)[:-8],
        container(75) + b"rubbish!" * 9,
        container(0),
    ],
    ids=["empty", "zeros", "no-entries", "cut", "rubbish", "no-architecture"],
)
def test_no_answer_from_a_damaged_section(section):
    with pytest.raises(FormatError):
        architectures(section)


@FUZZ
@given(damaged(gpu_code("kernels.elf")) | damaged((container(61, 75) + bytes(8)) * 4))
def test_damage_gives_a_well_formed_list_or_a_format_error(section):
    with contextlib.suppress(FormatError):
        found = architectures(section)
        assert found
        assert all(re.fullmatch(r"(sm|compute)_\d{2,3}[af]?", one) for one in found)

import contextlib

import pytest
from hypothesis import given

from compatcheck.formats.binary import FormatError
from compatcheck.formats.pe import Pe
from tests.binaries import FUZZ, built, damaged, pe, reader_of

DLL = built("plain-version.pe")


def test_a_dll_from_mingw():
    dll = Pe(reader_of(DLL))
    assert (dll.machine, dll.imports(), dll.gpu_code()) == ("x86_64", ("KERNEL32.dll",), None)
    assert dll.versions() == ["8.9.4"]


def test_the_version_in_the_description_comes_first():
    assert Pe(reader_of(built("described-version.pe"))).versions() == ["11.11.3", "6.14.11"]


def test_a_dll_without_resources_states_no_version():
    dll = Pe(reader_of(pe("a.dll", "B.DLL", machine=0x14C)))
    assert (dll.machine, dll.imports(), dll.versions()) == ("i686", ("a.dll", "B.DLL"), [])


@pytest.mark.parametrize("data", [b"", b"MZ" + bytes(200), built("private.elf"), DLL[:-600]])
def test_other_files_and_cut_ones_are_refused(data):
    with pytest.raises(FormatError):
        Pe(reader_of(data))


@FUZZ
@given(damaged(DLL))
def test_damage_raises_nothing_but_format_errors(data):
    for ask in (Pe.imports, Pe.versions, Pe.gpu_code):
        with contextlib.suppress(FormatError):
            ask(Pe(reader_of(data)))

"""Our readers of ELF and PE against pyelftools and pefile, on this Python's own native module."""

import _ctypes
import sys
from pathlib import Path

import pefile
import pytest
from elftools.elf.elffile import ELFFile

from compatcheck.probes.paddle.native_files import parse, reading

NATIVE = Path(getattr(_ctypes, "__file__", sys.executable))


@pytest.mark.skipif(sys.platform != "linux", reason="needs an ELF file")
def test_elf():
    with reading(NATIVE) as reader, NATIVE.open("rb") as file:
        ours, theirs = parse(reader), ELFFile(file)
        needed = theirs.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")
        versions = theirs.get_section_by_name(".gnu.version_r").iter_versions()
        assert list(ours.links().needed) == [tag.needed for tag in needed]
        assert ours.needed_versions() == {one.name for _, names in versions for one in names}
        assert ours.sections() == {
            one.name: (one["sh_offset"], one["sh_size"]) for one in theirs.iter_sections()
        }


@pytest.mark.skipif(sys.platform != "win32", reason="needs a PE file")
def test_pe():
    imports = pefile.PE(data=NATIVE.read_bytes()).DIRECTORY_ENTRY_IMPORT
    with reading(NATIVE) as reader:
        assert list(parse(reader).imports()) == [one.dll.decode() for one in imports]

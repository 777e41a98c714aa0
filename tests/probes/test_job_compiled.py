"""Modules from gcc, whose strings lie where a real linker puts them."""

import shutil
import sys

import pytest

from compatcheck.probes.job import compiled
from tests.probes.test_native_core_linux import library

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("gcc"), reason="needs gcc and ELF"
)

USES_NUMPY = 'const char one[] = "module compiled against ABI version";'
KNOWS_NUMPY_2 = 'const char two[] = "numpy._core._multiarray_umath";'
TABLES = "const char tables[3000000] = {1};"


def module(folder, *source):
    return str(library(folder / "module.so", "-fno-toplevel-reorder", source="".join(source)))


@pytest.mark.parametrize(
    ("source", "stale"),
    [
        ((USES_NUMPY, TABLES), True),
        ((TABLES, USES_NUMPY), True),
        ((USES_NUMPY, TABLES, KNOWS_NUMPY_2), False),
        ((KNOWS_NUMPY_2, TABLES, USES_NUMPY), False),
        ((TABLES,), False),
    ],
)
def test_all_the_strings_of_a_large_module_are_read(tmp_path, source, stale):
    path = module(tmp_path, *source)
    assert compiled.built_for_numpy_1([path]) == (path if stale else None)


def test_what_lies_far_from_the_strings_does_not_count(tmp_path):
    path = module(tmp_path, USES_NUMPY, TABLES)
    with open(path, "ab") as stream:
        stream.write(bytes(2**21) + b"numpy._core")
    assert compiled.built_for_numpy_1([path]) == path

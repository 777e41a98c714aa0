"""The index of names: reading it, and building it from a package's files."""

import pytest

from compatcheck.matrix.names import Table, indexed_packages, releases_with, table_for, table_of
from scripts.name_index import PROJECTS, compact
from scripts.names.sources import read_package

TABLE = Table("pan", "pan", 2, ("1.0.2", "1.1.3", "1.2.0", "2.0.1"), {})


@pytest.mark.parametrize(
    ("row", "installed", "releases"),
    [
        ("1100", None, "<1.2"),
        ("1110", "2.0.0", "<2"),
        ("1110", "3.0", "<2"),
        ("0011", None, ">=1.2.0"),
        ("0011", "0.0.0", ">=1.2.0"),
        ("0110", "1.0.0", ">=1.1.3,<2"),
        ("0111", "1.1.1", ">=1.1.3"),
        ("0111", "1.1.3", None),
        ("0111", "1.2.0", None),
        ("0111", "2.0.0", None),
        ("0111", "2.0.5", None),
        ("0111", "2.1", "<2.1"),
        ("1111", "3.0", None),
        ("1111", "0.9", ">=1.0.2"),
        ("1001", "1.1.0", ">=2.0.1"),
    ],
)
def test_the_nearest_releases_that_have_a_name(row, installed, releases):
    assert releases_with(TABLE, row, installed) == releases


def test_every_project_has_its_tables_and_each_row_fits_its_releases():
    assert set(indexed_packages()) == {name for one in PROJECTS.values() for name in one.packages}
    for table in map(table_of, indexed_packages()):
        assert {len(row) for row in table.rows.values()} == {len(table.releases)}


def test_a_module_finds_its_table():
    assert table_for("google.protobuf.internal").distribution == "protobuf"
    assert table_for("langchain_core").distribution == "langchain-core"
    assert table_for("google.cloud") is None


def test_names_are_read_without_running_anything(tmp_path):
    files = {
        "__init__.py": "raise SystemExit\nfrom .lid import *\nfrom ._oil import *\n"
        "try:\n    from .lid import heat as warm\nexcept ImportError:\n    pass\n"
        "_old = ['skillet']\n_deprecated = dict.fromkeys(_old)\ndef __getattr__(name): ...",
        "lid.py": "__all__ = ['Lid']\nclass Lid:\n    def lift(self, fast): ...\ndef heat(to): ...",
        "_oil.pyi": "olive: int\n_secret: int",
    }
    (tmp_path / "pan").mkdir()
    for name, text in files.items():
        (tmp_path / "pan" / name).write_text(text)
    names, packages = read_package(tmp_path, "pan")
    assert packages == {"pan"}
    assert {"pan.lid", "pan:Lid", "pan:olive", "pan:warm", "pan:skillet", "pan.lid:heat"} <= names
    assert {"Lid.lift", "Lid.lift(fast", "heat(to"} <= names
    assert not {"pan:heat", "pan:_secret", "Lid.lift(self"} & names


def test_a_member_is_kept_only_if_it_changed_while_its_holder_stayed():
    always = {"pan", "pan:Lid", "Lid.", "Lid.lift"}
    table = compact("pan", [always | {"Lid.drop"}, always | {"Pot.", "Pot.boil"}], {"pan"})
    assert table == {"11": ["pan", "pan:Lid"], "10": ["Lid.drop"]}

"""The quick reader of imports, against examples and against `ast`."""

import ast
import sysconfig
from pathlib import Path

import pytest

from compatcheck.formats import import_statements
from compatcheck.formats.import_statements import Statement

SOURCE = '''\
import a.b as c, d  # import e
"""
import in_a_docstring
"""
from .. import (f,  # g
    h as i)
from j import k, \\
    l
try:
    import m

    from n import o
except ImportError:
    import fallback
if is_dep_available("p-q"):
    import p
if TYPE_CHECKING:
    import never
def later():
    import lazy
from r import *; print "Python 2"
'''


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_imports_that_run_on_import(newline):
    assert list(import_statements.statements(SOURCE.replace("\n", newline).encode())) == [
        (1, Statement("a.b", (), "c")),
        (1, Statement("d", (), "d")),
        (5, Statement("..", ("f", "h"))),
        (7, Statement("j", ("k", "l"))),
        (10, Statement("m", (), "m", guarded=True)),
        (12, Statement("n", ("o",), guarded=True)),
        (16, Statement("p", (), "p", only_with="p-q")),
        (21, Statement("r", ("*",))),
    ]


def test_ast_confirms_every_import_that_is_read_from_real_files():
    count = 0
    for path in sorted(Path(sysconfig.get_path("stdlib"), "asyncio").glob("*.py")):
        source = path.read_bytes()
        real = set()
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import):
                real |= {(node.lineno, one.name) for one in node.names}
            elif isinstance(node, ast.ImportFrom):
                real.add((node.lineno, "." * node.level + (node.module or "")))
        read = import_statements.statements(source)
        assert {(line, one.module) for line, one in read if not one.guarded} == real, path
        count += len(real)
    assert count > 100


@pytest.mark.parametrize(
    ("source", "bound"),
    [
        ("def get():", True),
        ("class get:", True),
        ("get = 1", True),
        ("a, get = 1, 2", True),
        ("from x import y as get", True),
        ("if x:\n    from y import get", True),
        ("__all__ = ['get']", True),
        ("def get_all():\n    return forget(x.get)", False),
        ("def _get():  # we get it", False),
    ],
)
def test_where_a_name_may_be_defined(source, bound):
    assert import_statements.may_bind(source.encode(), "get") is bound


@pytest.mark.parametrize(
    ("source", "makes"),
    [
        ("def __getattr__(name):", True),
        ("__getattr__, __dir__ = lazy.attach()", True),
        ("globals().update(x)", True),
        ("class A:\n    def __getattr__(self, name):", False),
    ],
)
def test_modules_that_make_their_names(source, makes):
    assert import_statements.makes_names(source.encode()) is makes


def test_a_dot_needs_no_space_before_import():
    ((_, statement),) = import_statements.statements(b"from .import coroutines")
    assert (statement.module, statement.names) == (".", ("coroutines",))

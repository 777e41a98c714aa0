"""Small changes to a module's functions, each of which a test should notice."""

from __future__ import annotations

import ast
import copy
import gc
from pathlib import Path
from types import CodeType, FunctionType
from typing import Iterator, NamedTuple

_OPERATORS = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE,
    ast.GtE: ast.Gt, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
    ast.And: ast.Or, ast.Or: ast.And, ast.Add: ast.Sub, ast.Sub: ast.Add,
}  # fmt: skip
_NAMES = {"any": "all", "all": "any", "min": "max", "max": "min"}
_SEVERITIES = {"error": "warning", "warning": "error", "info": "warning"}


class Mutant(NamedTuple):
    path: Path
    position: int  # of the node, in the order of ast.walk
    line: int
    replacement: ast.expr
    description: str
    around: range  # the lines of its function


def _changed(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            operators = [*node.ops[:index], _OPERATORS[type(operator)](), *node.ops[index + 1 :]]
            yield ast.Compare(node.left, operators, node.comparators)
    elif isinstance(node, (ast.BoolOp, ast.BinOp)) and type(node.op) in _OPERATORS:
        other = copy.copy(node)
        other.op = _OPERATORS[type(node.op)]()
        yield other
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield node.operand
    elif isinstance(node, ast.IfExp):
        yield ast.IfExp(node.test, node.orelse, node.body)
    elif isinstance(node, ast.Name) and node.id in _NAMES:
        yield ast.Name(_NAMES[node.id], node.ctx)
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and node.value in _SEVERITIES:
        yield ast.Constant(_SEVERITIES[node.value])


def mutants_of(path: Path) -> Iterator[Mutant]:
    tree = ast.parse(path.read_text(encoding="utf-8"))
    functions = (one for one in ast.walk(tree) if isinstance(one, ast.FunctionDef))
    inside = {
        node: range(one.lineno, one.end_lineno + 1)
        for one in functions
        for part in one.body
        for node in ast.walk(part)
    }
    for position, node in enumerate(ast.walk(tree)):
        for replacement in _changed(node) if node in inside else ():
            told = f"{ast.unparse(node)[:70]}  ->  {ast.unparse(replacement)[:70]}"
            yield Mutant(path, position, node.lineno, replacement, told, inside[node])


def _codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)


def live_functions(path: Path) -> list[FunctionType]:
    functions = (one for one in gc.get_objects() if type(one) is FunctionType)
    return [one for one in functions if one.__code__.co_filename == str(path)]


def apply(mutant: Mutant, functions: list[FunctionType]) -> None:
    """Swap the code of live functions, so that a rule that holds one is changed too."""
    tree = ast.parse(mutant.path.read_text(encoding="utf-8"))
    target = list(ast.walk(tree))[mutant.position]
    before = set(_codes(compile(tree, str(mutant.path), "exec", dont_inherit=True)))

    class Replace(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if node is target:
                return ast.copy_location(mutant.replacement, node)
            return self.generic_visit(node)

    changed = ast.fix_missing_locations(Replace().visit(tree))
    after = _codes(compile(changed, str(mutant.path), "exec", dont_inherit=True))
    by_place = {(one.co_name, one.co_firstlineno): one for one in after if one not in before}
    for function in functions:
        old = function.__code__
        function.__code__ = by_place.get((old.co_name, old.co_firstlineno), old)

"""pyproject.toml: the standard tables, those of uv, Poetry and PDM, and the lock beside it."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any, Iterator, List, Mapping, NamedTuple, Optional, Tuple, Type, TypeVar

import tomli

from compatcheck.base import versions
from compatcheck.base.errors import InputError
from compatcheck.base.names import normalise
from compatcheck.facts.records import decode
from compatcheck.formats.blueprints.blueprint import Action, Blueprint
from compatcheck.formats.documents import read_text
from compatcheck.formats.requirement_files import Install, Line

T = TypeVar("T")
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
_INDEXES = ("tool.uv.index", "tool.poetry.source", "tool.pdm.source")


class _Locked(NamedTuple):
    name: str
    version: Optional[str] = None


class _Index(NamedTuple):
    url: Optional[str] = None


class _Document:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._tables = tomli.loads(read_text(str(path)))
        except (tomli.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{path}: not valid TOML: {error}", f"{path}：不是有效的 TOML：{error}"
            ) from None

    def find(self, key: str) -> Any:
        value: Any = self._tables
        for name in key.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def get(self, key: str, shape: Any, default: T) -> T:
        value = self.find(key)
        kind: Type[T] = shape
        return default if value is None else decode(kind, value, f"{self._path}: {key}")

    def texts(self, key: str) -> Tuple[str, ...]:
        return self.get(key, Tuple[str, ...], ())

    def table(self, key: str) -> Mapping[str, Any]:
        return self.get(key, Mapping[str, object], {})


def add_pyproject(blueprint: Blueprint, path: Path, extras: Tuple[str, ...] = ()) -> None:
    document, install, place = _Document(path), Install(), str(path)
    optional = "project.optional-dependencies"
    groups = document.table(optional)
    texts = [*document.texts("project.dependencies")]
    texts += [one for name in extras for one in document.texts(f"{optional}.{name}")]
    poetry = dict(document.table("tool.poetry.dependencies"))
    python = _poetry_range(str(poetry.pop("python", "")))
    blueprint.python = blueprint.python or document.get("project.requires-python", str, python)
    for name, value in poetry.items():
        texts += _poetry_requirements(name, value)
    sources = document.table("tool.uv.sources")
    install.requirements += [Line(_with_source(text, sources), place) for text in texts]
    for kind in ("constraint", "override"):
        limits = document.texts(f"tool.uv.{kind}-dependencies")
        install.constraints += [Line(text, place) for text in limits]
    install.extra_indexes += _indexes(document)
    if "dependencies" in document.texts("project.dynamic") and not poetry:
        _add_dynamic(blueprint, install, document, path)
    others = {
        **groups,
        **document.table("dependency-groups"),
        **document.table("tool.poetry.group"),
    }
    for name, group in others.items():
        if name not in extras and "paddle" in str(group).lower():
            blueprint.note(
                place, f"the optional group {name} is left out", f"未计入可选依赖组 {name}"
            )
    blueprint.actions.append(Action("pip", install))
    blueprint.locked.update(_locked(path.parent))


def _indexes(document: _Document) -> Iterator[str]:
    none: Tuple[_Index, ...] = ()
    for key in _INDEXES:
        yield from (one.url for one in document.get(key, Tuple[_Index, ...], none) if one.url)
    yield from document.texts("tool.uv.extra-index-url")
    yield from document.texts("tool.uv.find-links")
    yield from filter(None, [document.get("tool.uv.index-url", str, "")])


def _with_source(text: str, sources: Mapping[str, Any]) -> str:
    """uv may take a package from an address or a path, whatever its range says."""
    name = re.split(r"[^\w.-]", text.strip())[0]
    source = next((one for key, one in sources.items() if normalise(key) == normalise(name)), None)
    address = _address(source) if isinstance(source, dict) else None
    return f"{name} @ {address}" if address else text


def _address(table: Mapping[str, Any]) -> Optional[str]:
    if "path" in table:
        return f"file:///{table['path']}"
    return next((str(table[key]) for key in ("url", "git") if key in table), None)


def _add_dynamic(blueprint: Blueprint, install: Install, document: _Document, path: Path) -> None:
    key = "tool.setuptools.dynamic.dependencies.file"
    named = document.find(key)
    files = (named,) if isinstance(named, str) else document.texts(key)
    for name in files:
        install.add_arguments(["-r", name], str(path), path.parent.joinpath)
    if not files:
        blueprint.note(
            str(path), "the dependencies are computed when it is built", "依赖在构建时才会生成"
        )


def _poetry_requirements(name: str, value: object) -> List[str]:
    requirements = []
    for one in value if isinstance(value, list) else [value]:
        table = one if isinstance(one, dict) else {"version": one}
        if table.get("optional"):
            continue
        pythons = filter(None, _poetry_range(str(table.get("python", ""))).split(","))
        markers = [
            *(re.sub(r"^(\W+)(.*)", r"python_version \1 '\2'", clause) for clause in pythons),
            *([f"sys_platform == '{table['platform']}'"] if "platform" in table else []),
            *([f"({table['markers']})"] if "markers" in table else []),
        ]
        address = _address(table)
        wanted = f" @ {address}" if address else _poetry_range(str(table.get("version", "")))
        requirements.append(name + wanted + (" ; " + " and ".join(markers) if markers else ""))
    return requirements


def _poetry_range(text: str) -> str:
    """Poetry's ^1.2, ~1.2, 1.2 and * as standard ranges."""
    clauses = []
    for clause in re.sub(r"(?<=[<>=^~]) +", "", text).replace(",", " ").split():
        numbers = versions.numbers(clause[1:])
        if clause[0] in "^~" and numbers:
            first = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
            moved = first if clause[0] == "^" else min(1, len(numbers) - 1)
            ceiling = ".".join(map(str, (*numbers[:moved], numbers[moved] + 1)))
            clauses += [f">={clause[1:]}", f"<{ceiling}"]
        elif clause != "*":
            clauses.append(re.sub(r"^=?(?=\d)", "==", clause))
    return ",".join(clauses)


def _locked(folder: Path) -> Mapping[str, str]:
    """A package that is locked twice has a version for each platform, and is left out."""
    lock = next((folder / name for name in _LOCKS if os.path.isfile(folder / name)), None)
    none: Tuple[_Locked, ...] = ()
    packages = _Document(lock).get("package", Tuple[_Locked, ...], none) if lock else none
    counts = Counter(one.name for one in packages)
    single = (one for one in packages if counts[one.name] == 1)
    return {normalise(one.name): one.version for one in single if one.version}

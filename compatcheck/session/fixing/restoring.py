"""Bringing an environment back to a record, also from the middle of an install."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from typing import Iterable, NamedTuple

from compatcheck.base.names import is_paddle
from compatcheck.base.text import Text
from compatcheck.facts.environment import Environment
from compatcheck.fixes.tools import is_plain
from compatcheck.probes import inventory
from compatcheck.probes.installer import conda_packages
from compatcheck.session.fixing import record as records
from compatcheck.session.fixing.record import Record
from compatcheck.session.fixing.workplace import Workplace

_CONDA_PACKAGE = re.compile(r"\w[\w.-]*=[\w.!+]+=[\w.+]+", re.ASCII)
_OUR_FILE = re.compile(r"import_[\w.]+_first\.pth")


class Difference(NamedTuple):
    added: list[str]
    changed: list[str]  # as pins on what was there
    files: list[str]

    def __bool__(self) -> bool:
        return any(map(len, self))


def difference(record: Record, place: Workplace) -> Difference:
    now = inventory.distributions(place.interpreter)
    changed = [
        f"{name}=={old.version}"
        for name, old in record.packages.items()
        if name not in now
        or now[name].version != old.version
        or (is_paddle(name) and inventory.fingerprint(now[name]) != old.fingerprint)
        or (old.whole and not inventory.is_whole(now[name]))
    ]
    texts = records.project_files(place).items()
    files = [path.name for path in _new_entries(record, place) if _OUR_FILE.fullmatch(path.name)]
    files += [
        name
        for name, text in texts
        if record.project.get(name) not in (None, records.without_secrets(text))
    ]
    return Difference([name for name in now if name not in record.packages], changed, files)


def restore(record: Record, place: Workplace, environment: Environment) -> bool:
    """Whether all of it is back."""
    for path in _new_entries(record, place):
        # pip cannot remove what it had set aside, nor a package whose list of files is missing.
        half = path.suffix == ".dist-info" and not (path / "RECORD").exists()
        if _OUR_FILE.fullmatch(path.name) or path.name.startswith("~") or half:
            _delete(path)
    _restore_project(record, place)
    _restore_conda(record, place, environment)
    tool = place.tool(environment)
    added = [one for one in difference(record, place).added if is_plain(one) and one != "pip"]
    if added:
        place.run(tool.pip("uninstall", *added), environment)
    if not record.finished:
        _delete_orphans(record, place)
    _reinstall(difference(record, place).changed, record, place, environment)
    # ensurepip may just have brought these.
    added = list(filter(is_plain, difference(record, place).added))
    if added:
        place.run(tool.pip("uninstall", *added)[-1:], environment)
    return not difference(record, place)


def _entries(place: Workplace) -> list[Path]:
    folders = map(Path, inventory.own_folders(place.interpreter))
    return [path for one in folders for path in one.iterdir()]


def _new_entries(record: Record, place: Workplace) -> list[Path]:
    return [path for path in _entries(place) if path.name not in record.entries]


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def _delete_orphans(record: Record, place: Workplace) -> None:
    """The files that an installer wrote before it was killed, which no package lists."""
    installed = inventory.distributions(place.interpreter)
    owned = {name for one in installed.values() for name in inventory.entries_of(one)}
    # The folder of a package that was being replaced holds part of the other release.
    gone = (old for name, old in record.packages.items() if name not in installed)
    kept = set(record.entries) - {name for old in gone for name in old.entries}
    for path in _entries(place):
        if path.name not in owned | kept and path.suffix not in (".pth", ".egg-link"):
            _delete(path)


def _restore_project(record: Record, place: Workplace) -> None:
    """Both files or neither, as the lock must agree with the project."""
    now = records.project_files(place)
    texts = {name: records.with_secrets(record.project.get(name, ""), now[name]) for name in now}
    if not place.project or now.keys() != record.project.keys() or texts == now:
        return
    if None in texts.values() or (
        record.finished and records.checksums(place) != record.project_after
    ):
        place.say(
            Text(
                "The project's files were edited after the fix, so they stay as they are.",
                "项目文件在修复之后被修改过，因此保持不变。",
            )
        )
        return
    for name, text in texts.items():
        (place.project.folder / name).write_bytes((text or "").encode(errors="surrogateescape"))


def _restore_conda(record: Record, place: Workplace, environment: Environment) -> None:
    now, tool = conda_packages(place.interpreter.prefix), place.tool(environment)
    old = list(filter(_CONDA_PACKAGE.fullmatch, record.conda))
    added = sorted(_names(filter(_CONDA_PACKAGE.fullmatch, now)) - _names(record.conda))
    changed = [one for one in old if one not in now]
    if changed:
        place.run([tool.conda("install", *tool.channel, *changed)], environment)
        added = sorted(_names(conda_packages(place.interpreter.prefix)) & set(added))
    if old and added:
        place.run([tool.conda("remove", "--force", *added)], environment)


def _names(packages: Iterable[str]) -> set[str]:
    return {one.partition("=")[0] for one in packages}


def _reinstall(pins: list[str], record: Record, place: Workplace, environment: Environment) -> None:
    tool, pins = place.tool(environment), list(filter(is_plain, pins))
    now = inventory.distributions(place.interpreter)
    for one in (now.get(pin.partition("==")[0]) for pin in pins):
        if one and one.entry.endswith(".dist-info") and not os.path.exists(one.metadata / "RECORD"):
            _delete(one.metadata)
    paddles = [pin for pin in pins if is_paddle(pin.partition("==")[0])]
    others = [pin for pin in pins if pin not in paddles]
    # One release that the index has withdrawn must not hold back the others.
    if others and not place.run(tool.reinstall(others), environment) and others[1:]:
        for pin in others:
            place.run(tool.reinstall([pin]), environment)
    wheel = (
        next((one for one in place.matrix.wheels if one.id == record.wheel), None)
        if paddles
        else None
    )
    # Of two wheels in one folder, the one that was in use goes in last.
    for in_use, pin in sorted(
        (bool(wheel and wheel.distribution == pin.partition("==")[0]), pin) for pin in paddles
    ):
        place.run(tool.reinstall([pin], wheel.install if wheel and in_use else ()), environment)

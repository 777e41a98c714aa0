"""What an environment held before a fix. It has names and versions, and no address or secret."""

import json
import os
import re
import zlib
from pathlib import Path
from typing import Mapping, NamedTuple, Optional, Tuple

from compatcheck.base.errors import InputError
from compatcheck.facts.knowledge import EMPTY
from compatcheck.facts.records import decode, encode
from compatcheck.probes import inventory
from compatcheck.probes.installer import conda_packages
from compatcheck.session.fixing.workplace import Workplace

_SECRET = re.compile(
    r"""(?<=://)[^\s"']*(?=@)|(?<=[\w/]\?)[^\s"']+|(?<=/t/)[^\s/"']+"""
    r"""|(?:token|secret|passw(?:or)?d|key|auth)[\w-]*["']? *[=:] *["'][^"'\n]*["']""",
    re.IGNORECASE,
)
_HIDDEN = "<secret>"


class Package(NamedTuple):
    version: str
    fingerprint: int
    whole: bool = True  # none of its files is missing
    entries: Tuple[str, ...] = ()  # its own names in site-packages


class Record(NamedTuple):
    packages: Mapping[str, Package]
    entries: Tuple[str, ...]  # all names in site-packages
    wheel: Optional[str] = None  # the catalogue's id for the Paddle, which tells its index
    conda: Tuple[str, ...] = ()
    project: Mapping[str, str] = EMPTY  # the text of its files, without secrets
    finished: bool = False
    project_after: Mapping[str, int] = EMPTY  # checksums, to notice later edits


def take_record(place: Workplace, wheel: Optional[str]) -> Record:
    interpreter = place.interpreter
    folders = inventory.own_folders(interpreter)
    return Record(
        {
            name: Package(
                one.version,
                inventory.fingerprint(one),
                inventory.is_whole(one),
                tuple(sorted(inventory.entries_of(one))),
            )
            for name, one in inventory.distributions(interpreter).items()
        },
        tuple(sorted(name for folder in folders for name in os.listdir(folder))),
        wheel,
        tuple(conda_packages(interpreter.prefix)),
        {name: without_secrets(text) for name, text in project_files(place).items()},
    )


def project_files(place: Workplace) -> Mapping[str, str]:
    project = place.project
    paths = [project.folder / name for name in project.files] if project else []
    return {path.name: path.read_bytes().decode(errors="surrogateescape") for path in paths}


def checksums(place: Workplace) -> Mapping[str, int]:
    texts = project_files(place).items()
    return {name: zlib.crc32(text.encode(errors="surrogateescape")) for name, text in texts}


def without_secrets(text: str) -> str:
    return "".join(_SECRET.sub(_HIDDEN, line) for line in text.splitlines(keepends=True))


def with_secrets(recorded: str, current: str) -> Optional[str]:
    """Take each line that had a secret from the file as it is now. None if one is gone."""
    found = [(without_secrets(line), line) for line in current.splitlines(keepends=True)]
    lines = recorded.splitlines(keepends=True)
    for index, line in enumerate(lines):
        if _HIDDEN in line:
            pair = next((one for one in found if one[0] == line), None)
            if not pair:
                return None
            found.remove(pair)
            lines[index] = pair[1]
    return "".join(lines)


def _path(place: Workplace) -> Path:
    return place.folder / "undo.json"


def save(record: Record, place: Workplace) -> None:
    temporary = _path(place).with_suffix(".tmp")
    with open(temporary, "w", encoding="ascii") as file:
        os.chmod(temporary, 0o600)
        json.dump(encode(record), file)
        file.flush()
        os.fsync(file.fileno())
    os.replace(temporary, _path(place))


def load(place: Workplace) -> Optional[Record]:
    path = _path(place)
    if not path.exists():
        return None
    try:
        return decode(Record, json.loads(path.read_bytes()))
    except (ValueError, RecursionError):
        raise InputError(
            f"{path}: this record is damaged; delete it", f"{path}：该记录已损坏，请删除它"
        ) from None


def forget(place: Workplace) -> None:
    _path(place).unlink()

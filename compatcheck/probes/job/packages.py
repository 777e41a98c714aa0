"""Installed distributions, read from the names of their metadata folders."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path
from typing import Collection, Iterable, Mapping, NamedTuple

from compatcheck.base.names import is_paddle, normalise, split_requirement
from compatcheck.base.versions import Fit, fit
from compatcheck.facts.job import Checkout
from compatcheck.facts.knowledge import UNKNOWN, Fact
from compatcheck.matrix.entries import Suite
from compatcheck.probes.host import Host, Interpreter

_METADATA_SUFFIXES = (".dist-info", ".egg-info", ".egg")


class Installed(NamedTuple):
    name: str
    folder: str  # the entry of sys.path that holds it
    entry: str  # numpy-1.26.4.dist-info

    @property
    def metadata(self) -> Path:
        path = Path(self.folder, self.entry)
        return path / "EGG-INFO" if path.suffix == ".egg" else path

    @property
    def version(self) -> str:
        parts = self.entry.rpartition(".")[0].split("-")
        if len(parts) > 1 and parts[1][:1].isdigit():
            return parts[1]
        return next(iter(self.header("Version")), "")

    def header(self, field: str) -> list[str]:
        name = "METADATA" if self.entry.endswith(".dist-info") else "PKG-INFO"
        headers = read_file(self.metadata / name).partition("\n\n")[0]
        return re.findall(rf"^{field}: *(.+?) *$", headers, re.MULTILINE)


def read_file(path: Path) -> str:
    """Empty if it cannot be read."""
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


class Site:
    """All that an interpreter's path holds. Only the folders are listed, so size hardly matters."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._by_name: dict[str, list[Installed]] = {}
        self._entries: set[str] = set()
        for folder in dict.fromkeys(interpreter.path):
            with contextlib.suppress(OSError):
                self._add(folder, os.listdir(folder))
            if folder.endswith(".egg"):
                self._add(os.path.dirname(folder), [os.path.basename(folder)])

    def _add(self, folder: str, entries: list[str]) -> None:
        self._entries.update(entries)
        for entry in entries:
            if entry.endswith(_METADATA_SUFFIXES):
                name = normalise(entry.rpartition(".")[0].partition("-")[0])
                self._by_name.setdefault(name, []).append(Installed(name, folder, entry))

    def find(self, name: str) -> Installed | None:
        copies = self._by_name.get(name, [])
        first = [one for one in copies if one.folder == copies[0].folder]
        # A broken upgrade leaves the old metadata beside the new.
        return (
            max(first, key=lambda one: os.path.getmtime(one.metadata))
            if first[1:]
            else next(iter(first), None)
        )

    def paddles(self) -> list[Installed]:
        return [
            one
            for name, copies in self._by_name.items()
            if name.startswith("paddle") and is_paddle(name)
            for one in copies
        ]

    def in_folder(self, name: str, folder: str) -> Installed | None:
        return next((one for one in self._by_name.get(name, ()) if one.folder == folder), None)

    def versions(self, names: Iterable[str], modules: Mapping[str, str]) -> dict[str, str | None]:
        """One whose folder is there without its metadata, as from a fork, is left unknown."""
        found = {name: self.find(name) for name in sorted(names)}
        return {
            name: one and one.version
            for name, one in found.items()
            if one or modules.get(name, name.replace("-", "_")) not in self._entries
        }

    def meets(self, requirement: str) -> bool:
        name, specifier = split_requirement(requirement) or ("", "")
        found = self.find(name)
        return found is not None and fit(found.version, specifier, 1) is Fit.YES

    def starting_with(self, *prefixes: str) -> list[str]:
        return [name for name in self._by_name if name.startswith(prefixes)]


def declared_requirements(
    installed: Installed, site: Site, host: Host, interpreter: Interpreter
) -> tuple[str, ...]:
    """Without extras, and without unmet ones that are not meant for this interpreter."""
    requirements = []
    for line in installed.header("Requires-Dist"):
        requirement, _, marker = line.partition(";")
        requirement = re.sub(r"[\s()]", "", requirement)
        if "extra" in marker:
            continue
        # A marker takes a slow import, and changes nothing for a requirement that is met.
        if not marker or site.meets(requirement) or _marker_holds(marker, host, interpreter):
            requirements.append(requirement)
    return tuple(requirements)


def _marker_holds(marker: str, host: Host, interpreter: Interpreter) -> bool:
    from packaging.markers import Marker

    values = {
        "python_version": interpreter.version.rpartition(".")[0],
        "python_full_version": interpreter.version,
        "platform_system": host.system,
    }
    try:
        return Marker(marker.strip()).evaluate(values)
    except ValueError:
        return False


def installed_suites(site: Site, suites: Collection[Suite]) -> tuple[str, ...]:
    """The suites that show their marker, of those that share a package name with another."""
    found = ((suite, site.find(suite.package)) for suite in suites)
    return tuple(
        suite.id
        for suite, installed in found
        if installed
        and suite.installed_marker
        and Path(installed.folder, suite.installed_marker).exists()
    )


def find_checkout(host: Host, suites: Collection[Suite]) -> Fact[Checkout]:
    """The suite whose source tree holds the working folder."""
    for folder in (host.folder, *list(host.folder.parents)[:3]):
        for suite in suites:
            if all(os.path.exists(os.path.join(folder, marker)) for marker in suite.markers):
                return Checkout(suite.id, _checkout_version(folder), str(folder))
    return None


def _checkout_version(folder: Path) -> Fact[str]:
    """The suites name their branches release/2.6; their own version strings lag behind."""
    branch = re.search(r"refs/heads/release/v?(\d+(?:\.\d+)+)\s*$", read_file(folder / ".git/HEAD"))
    return branch.group(1) if branch else UNKNOWN

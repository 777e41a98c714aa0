"""Saved reports as a cluster's nodes, each cut down to the facts that are compared."""

from __future__ import annotations

import glob
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Callable, Iterator, Mapping, NamedTuple, Sequence

from compatcheck.base import versions
from compatcheck.base.errors import InputError, file_error
from compatcheck.facts.environment import Environment
from compatcheck.facts.findings import Status, status_of
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.formats.reports import open_report
from compatcheck.matrix.loading import Matrix
from compatcheck.rules.engine import judge
from compatcheck.situation.intent import intent_from
from compatcheck.situation.situating import Situation, situate

_SUFFIXES = (".json", ".md")
# These differ between working nodes.
_OWN_VARIABLES = ("FLAGS_selected_", "NVIDIA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
_Redact = Callable[[Environment], Environment]


class Node(NamedTuple):
    name: str
    status: Status = "ok"
    faults: tuple[str, ...] = ()  # the ids of its worst findings
    facts: tuple[tuple[str, object], ...] = ()  # one object for all the nodes that are alike
    unreadable: InputError | None = None


def read_nodes(
    sources: Sequence[str],
    matrix: Matrix,
    redact: _Redact,
    leave_out: str | None = None,
) -> list[Node]:
    paths = list({os.path.abspath(path): path for path in _paths(sources)}.values())
    if leave_out:
        paths = [path for path in paths if os.path.abspath(path) != os.path.abspath(leave_out)]
    if not paths:
        raise InputError(
            f"{', '.join(sources)}: no .json or .md reports",
            f"{', '.join(sources)}：没有 .json 或 .md 报告",
        )
    shared: dict[object, tuple[tuple[str, object], ...]] = {}
    nodes = []
    for path, name in zip(paths, _names(paths)):
        try:
            node = _node(path, name, matrix, redact)
        except InputError as error:
            nodes.append(
                Node(
                    name, unreadable=InputError(*(one.replace(path, name, 1) for one in error.text))
                )
            )
        else:
            nodes.append(node._replace(facts=shared.setdefault(node.facts, node.facts)))
    if all(node.unreadable for node in nodes) and nodes[0].unreadable:
        raise nodes[0].unreadable
    return nodes


def _paths(sources: Sequence[str]) -> Iterator[str]:
    for source in sources:
        if not os.path.isdir(source):
            # cmd and PowerShell leave patterns to the program.
            yield from (sys.platform == "win32" and sorted(glob.glob(source))) or [source]
            continue
        try:
            names = sorted(os.listdir(source))
        except OSError as error:
            raise file_error(source, error) from None
        for name in names:
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                yield os.path.join(source, name)


def _names(paths: Sequence[str]) -> list[str]:
    """A node's name is its file's; files of one name are told apart by enough of their path."""
    names = [Path(path).stem for path in paths]
    parts = [Path(os.path.abspath(path)).parts for path in paths]
    for depth in range(2, max(map(len, parts)) + 1):
        counts = Counter(names)
        names = [
            name if counts[name] == 1 else os.path.join(*whole[-depth:])
            for name, whole in zip(names, parts)
        ]
    return names


def _node(path: str, name: str, matrix: Matrix, redact: _Redact) -> Node:
    saved = open_report(path)
    intent = intent_from(saved.device, None, saved.ignored, matrix)._replace(
        workload=saved.workload, workload_version=saved.workload_version
    )
    situation = situate(saved.environment, intent, matrix)
    # The saved findings may come from a site's matrix; today's rules may know more.
    found = [(one.severity, one.id) for one in saved.findings]
    found += [(one.problem.severity, one.rule.id) for one in judge(situation, intent.ignore).raised]
    status = status_of({severity for severity, _ in found})
    faults = tuple(dict.fromkeys(rule for severity, rule in found if severity == status))
    facts = _facts(situation, redact(Environment(variables=saved.environment.variables)).variables)
    return Node(
        name, status, faults, tuple((key, one) for key, one in facts.items() if one is not UNKNOWN)
    )


def _facts(situation: Situation, variables: Mapping[str, str | None]) -> dict[str, object]:
    environment, paddle = situation.environment, situation.paddle
    driver, absent = environment.driver, environment.paddle is None
    facts: dict[str, object] = {
        "paddle.version": None if absent else paddle.version,
        "paddle.device": paddle.device,
        "paddle.cuda": paddle.cuda,
        "paddle.cudnn": paddle.cudnn,
        "paddle.commit": paddle.commit if versions.is_develop(paddle.version) else UNKNOWN,
        "driver.version": driver and driver.version,
        "driver.cuda": driver and driver.cuda,
        **_gpu_facts(situation),
        "python.version": environment.python.version,
        "os.system": environment.os.system,
        "os.machine": environment.os.machine,
        "os.name": environment.os.name,
        "os.glibc": environment.os.glibc,
        "cpu.model": environment.cpu.model,
        "cpu.avx2": environment.cpu.avx2,
        "cpu.avx512": environment.cpu.avx512,
        **_memory_facts(environment),
    }
    facts.update(
        {
            f"libraries.{key}.version": one and one.version
            for key, one in sorted(environment.libraries.items())
        }
    )
    facts.update({f"packages.{name}": one for name, one in sorted(environment.packages.items())})
    for name, value in sorted(variables.items()):
        if value is not None and not name.startswith(_OWN_VARIABLES):
            facts[f"variables.{name}"] = value
    return facts


def _gpu_facts(situation: Situation) -> dict[str, object]:
    if situation.environment.gpus is UNKNOWN:
        return {}
    gpus = [gpu for gpu in situation.gpus if not (gpu.error or gpu.failure)]

    def kinds(field: str) -> object:
        return (
            ", ".join(sorted({str(getattr(gpu, field)) for gpu in gpus if getattr(gpu, field)}))
            or UNKNOWN
        )

    return {
        "gpus.name": kinds("name"),
        "gpus.count": len(gpus),
        "gpus.capability": kinds("capability"),
    }


def _memory_facts(environment: Environment) -> dict[str, object]:
    """To the nearest power of two: like machines differ by a few MiB."""
    sizes = {
        "memory.total_mib": environment.memory.total_mib,
        "memory.shm_mib": environment.memory.shm_mib,
    }
    return {
        key: 1 << (mib * 3 // 2).bit_length() - 1
        for key, mib in sizes.items()
        if mib and 0 < mib < 1 << 60
    }

"""A log's facts laid over a machine's. The log wins, since it is the run that went wrong."""

from __future__ import annotations

from typing import Any

from compatcheck.base import versions
from compatcheck.facts.environment import Environment
from compatcheck.facts.gpus import Gpu
from compatcheck.facts.knowledge import UNKNOWN, Fact


def merge(machine: Environment, log: Environment) -> Environment:
    libraries = dict(machine.libraries)
    for key, library in log.libraries.items():
        libraries[key] = _overlay(libraries.get(key), library, "version")
    variables = dict(machine.variables)
    if log.gpus and not machine.gpus:
        # The log names the GPUs that were in use, so the variable has already been applied.
        variables.pop("CUDA_VISIBLE_DEVICES", None)
    return machine._replace(
        os=_overlay(machine.os, log.os, "system"),
        python=_overlay(machine.python, log.python, "version"),
        paddle=_overlay(machine.paddle, log.paddle, "version", "device"),
        driver=_overlay(machine.driver, log.driver, "version", "cuda"),
        gpus=_gpus(machine.gpus, log.gpus),
        libraries=libraries,
        variables=variables,
        model=_overlay(machine.model, log.model),
    )


def fill_in(machine: Environment, stated: Environment) -> Environment:
    """What a person states counts only where the machine's facts are unknown."""
    return machine._replace(
        os=_overlay(stated.os, machine.os, "system"),
        python=_overlay(stated.python, machine.python, "version"),
        cpu=_overlay(stated.cpu, machine.cpu),
        paddle=_overlay(stated.paddle, machine.paddle, "version", "device"),
        driver=_overlay(stated.driver, machine.driver, "version", "cuda"),
        gpus=stated.gpus if machine.gpus is UNKNOWN else machine.gpus,
        libraries={**stated.libraries, **machine.libraries},
        packages={**stated.packages, **machine.packages},
    )


def _overlay(known: Any, logged: Any, *identity: str) -> Any:
    """If they differ in an `identity` field, these are two things and their facts do not mix."""
    if logged is UNKNOWN:
        return known
    if (
        not known
        or not logged
        or any(_differ(getattr(known, key), getattr(logged, key)) for key in identity)
    ):
        return logged
    return known._replace(
        **{
            key: _closest(getattr(known, key), value)
            for key, value in zip(logged._fields, logged)
            if value != logged._field_defaults[key]
        }
    )


def _differ(one: object, other: object) -> bool:
    if versions.numbers(one) and versions.numbers(other):
        return not versions.agree(one, other)
    return bool(one and other and one != other)


def _closest(known: object, logged: object) -> object:
    """A log's 3.9 takes nothing away from a machine's 3.9.10."""
    if not isinstance(logged, str):
        return logged
    refines = len(versions.numbers(known)) >= len(versions.numbers(logged)) > 0
    return known if refines and not _differ(known, logged) else logged


def _gpus(known: Fact[tuple[Gpu, ...]], logged: Fact[tuple[Gpu, ...]]) -> Fact[tuple[Gpu, ...]]:
    if not logged or not known:
        return logged or known
    used = logged[0].capability
    if not used:
        # nvidia-smi cuts long names short.
        return logged if logged[0].name and not any(gpu.capability for gpu in known) else known
    if any(gpu.capability == used for gpu in known):
        return known
    if any(gpu.capability for gpu in known):
        return logged
    # Paddle names one card's capability, which says nothing about cards of another model.
    alike = len({gpu.name for gpu in known}) == 1
    return tuple(gpu._replace(capability=used) for gpu in known) if alike else known

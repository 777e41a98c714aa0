"""Which of NVIDIA's packages an installed torch pins. A 3.x GPU wheel pins the same ones."""

from __future__ import annotations

from compatcheck.base.names import split_requirement
from compatcheck.facts.environment import Environment
from compatcheck.probes.host import Host, Interpreter
from compatcheck.probes.job.packages import Site
from compatcheck.probes.job.requirements import declared_requirements


def with_torch_pins(
    environment: Environment, site: Site, host: Host, interpreter: Interpreter
) -> Environment:
    torch = site.find("torch")
    if not torch or not (environment.paddle and environment.paddle.pip_cuda):
        return environment
    declared = declared_requirements(torch, site, interpreter)
    pins = tuple(line for line in declared if line.startswith("nvidia-"))
    names = [one[0] for one in map(split_requirement, pins) if one]
    return environment._replace(
        requirements={"torch": pins, **environment.requirements},
        packages={**site.versions(["torch", *names], {}), **environment.packages},
    )

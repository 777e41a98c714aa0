"""This machine as an Environment that is ready for the rules: probed, tried and redacted."""

from __future__ import annotations

from typing import Callable

from compatcheck.facts.environment import Environment
from compatcheck.matrix.loading import Matrix
from compatcheck.probes.host import Host, Interpreter
from compatcheck.probes.system import read_identity
from compatcheck.render.redaction import Redactor
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import situate


def redactor() -> Redactor:
    """For logs and saved reports, which may come from another machine."""
    return Redactor(read_identity(Host.here()), live=False)


def observe(
    host: Host,
    interpreter: Interpreter,
    matrix: Matrix,
    *,
    redact: bool = True,
    compilers: bool = False,
    deep: Intent | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Environment:
    """With `deep`, also run Paddle on the devices of that intent."""
    from compatcheck.probes.machine import probe_machine

    environment = probe_machine(host, interpreter, matrix, compilers=compilers)
    if deep and environment.paddle:
        from compatcheck.probes.deep.running import run_trials

        situation = situate(environment, deep, matrix)
        gpus = range(len(situation.gpus) or 1) if situation.wants_nvidia else ()
        devices = ["cpu", *(f"gpu:{index}" for index in gpus)]
        names = {fault.reproducer for fault in matrix.faults if fault.reproducer}
        trials = run_trials(host, interpreter, devices, sorted(names - {"round-trip"}), progress)
        environment = environment._replace(trials=trials)
    return (
        Redactor(read_identity(host), live=True).environment(environment) if redact else environment
    )

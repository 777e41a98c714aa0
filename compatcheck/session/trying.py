"""--deep and --script: decides what is to be tried on this machine, and tries it."""

from __future__ import annotations

from typing import Callable

from compatcheck.facts.environment import Environment
from compatcheck.facts.job import Checkout
from compatcheck.facts.trials import Trial
from compatcheck.matrix.loading import Matrix
from compatcheck.probes.deep.jobs import run_job, script_job, suite_jobs
from compatcheck.probes.deep.running import run_trials
from compatcheck.probes.host import Host, Interpreter
from compatcheck.rules.reproducers import worth_reproducing
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import situate


def try_job(
    host: Host,
    interpreter: Interpreter,
    environment: Environment,
    intent: Intent,
    matrix: Matrix,
    script: str | None,
    progress: Callable[[str], None],
) -> tuple[Trial, ...]:
    """Paddle first. Then the script if there is one, else the suites."""
    jobs = [script_job(script)] if script else []
    situation = situate(environment, intent, matrix)
    count = (len(situation.gpus) or 1) if situation.wants_nvidia else 0
    gpus = [f"gpu:{index}" for index in range(count)]
    trials: tuple[Trial, ...] = ()
    if environment.paddle:
        reproducers = worth_reproducing(situation)
        trials = run_trials(host, interpreter, ["cpu", *gpus], reproducers, progress)
    if trials and trials[0].outcome != "passed":
        return trials
    if trials and not script:
        checkout = environment.checkout or Checkout()
        jobs = suite_jobs(interpreter, checkout, intent.workload, situation.workloads)
    broken = {trial.device for trial in trials if trial.outcome != "passed"}
    device = next((gpu for gpu in gpus if gpu not in broken), "cpu")
    results = (run_job(host, interpreter, job, device, progress) for job in jobs)
    return (*trials, *(trial for steps in results for _, trial in steps))

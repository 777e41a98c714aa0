"""`import compatcheck.preflight` checks now, prints what is wrong, and is otherwise silent.

Workers and other local ranks import this too, so it decides whether to check before it imports
anything that costs time.
"""

import os
import sys

__all__ = ()

_DONE = "COMPATCHECK_DONE"
_LOCAL_RANKS = (
    "PADDLE_LOCAL_RANK",
    "PADDLE_RANK_IN_NODE",
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "SLURM_LOCALID",
    "LOCAL_RANK",
)


def _mark(mode: str) -> str:
    """Variables reach other nodes, environments and modes, where the check is still to do."""
    node = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    return f"{node}:{sys.prefix}:{mode}"


def _run() -> None:
    mode = os.environ.get("COMPATCHECK", "").strip().lower()
    if mode in ("off", "0", "false", "no") or os.environ.get(_DONE) == _mark(mode):
        return
    # Launchers nest, as paddle.distributed.launch under srun: the first rank is first in all.
    speaks = all(os.environ.get(name, "0") in ("0", "", "-1") for name in _LOCAL_RANKS)
    if not speaks and mode != "strict":
        return
    refusal = None
    try:
        from compatcheck.session.preflight import run_check

        refusal = run_check(speaks=speaks, strict=mode == "strict")
    except Exception as error:  # whatever goes wrong here, the job goes on
        _tell(f"compatcheck: the check was skipped: {error!a}\n" if speaks else "")
    if refusal:
        raise refusal
    os.environ[_DONE] = _mark(mode)


def _tell(line: str) -> None:
    try:  # noqa: SIM105 (contextlib takes time to import)
        sys.stderr.write(line)
    except Exception:
        pass


_run()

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
    refusal = _check(speaks, strict=mode == "strict")
    if refusal:
        raise refusal
    os.environ[_DONE] = _mark(mode)


def _check(speaks: bool, strict: bool) -> "Exception | None":
    """Returns the exception that a strict preflight is to raise."""
    try:
        from compatcheck.session import isolation
    except Exception:  # a broken install of compatcheck cannot even say so
        return None
    try:
        asked = isolation.question(
            "preflight",
            strict=strict,
            save_as=os.environ.get("COMPATCHECK_OUTPUT", "").strip() if speaks else "",
            encoding=isolation.stderr_encoding(),
            terminal=isolation.stderr_is_terminal(),
        )
        if strict:
            from compatcheck.session.ranks import ask_together

        answer = ask_together(asked) if strict else isolation.ask(asked)
        if speaks and answer["text"]:
            isolation.tell(answer["text"])
        if answer["report"]:
            from compatcheck.session.api import IncompatibleEnvironment, unpack

            return IncompatibleEnvironment(unpack(answer["report"]))
    except Exception as error:  # whatever goes wrong here, the job goes on
        if speaks:
            isolation.tell_skipped(error)
    return None


_run()

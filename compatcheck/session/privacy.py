"""The redactor of the run in progress. All output passes it, so no verb can forget to."""

from __future__ import annotations

import contextlib
from contextvars import ContextVar
from typing import TYPE_CHECKING, Iterator, NamedTuple

from compatcheck.probes.host import Host
from compatcheck.probes.system import read_identity
from compatcheck.render.redaction import Memory, Redactor, Revealer

if TYPE_CHECKING:
    from compatcheck.matrix.loading import Matrix


class _Run(NamedTuple):
    matrix: Matrix | None
    reveal: bool
    memory: Memory


_RUN: ContextVar[_Run] = ContextVar("run")


@contextlib.contextmanager
def run(matrix: Matrix | None = None, *, reveal: bool = False) -> Iterator[None]:
    """Outside this, everything is redacted, and nothing is remembered from text to text."""
    token = _RUN.set(_Run(matrix, reveal, Memory()))
    try:
        yield
    finally:
        _RUN.reset(token)


def use(matrix: Matrix) -> None:
    """The run's matrix adds to the allow-list of variables."""
    _RUN.set(_RUN.get()._replace(matrix=matrix))


def redactor(*, live: bool = True, host: Host | None = None) -> Redactor:
    """Logs and saved reports are not `live`: they may come from another machine."""
    current = _RUN.get(None) or _Run(None, False, Memory())

    def variables() -> set[str]:
        from compatcheck.matrix.loading import Matrix
        from compatcheck.matrix.mentions import mentioned_variables

        return mentioned_variables(current.matrix or Matrix())

    kind = Revealer if current.reveal else Redactor
    identity = read_identity(host or Host.here())
    return kind(identity, live=live, memory=current.memory, variables=variables)

"""A case's example, which lists facts by path, as a Situation."""

from compatcheck.facts.environment import Environment
from compatcheck.facts.records import decode
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import situate
from tests.support import MATRIX

_MAPPINGS = ("packages", "variables", "requirements", "compilers")  # their keys may hold dots
_EMPTY_LISTS = ("missing_libraries", "missing_symbols", "missing_versions", "gpu_archs")


def situation_of(facts, matrix=MATRIX):
    """TOML has no null, so an example writes "absent"."""
    facts, machine = dict(facts), {}
    device, workload = facts.pop("device", None), facts.pop("workload", None)
    count = facts.pop("gpu_count", None)
    for path, value in sorted(facts.items()):
        *parents, last = path.split(".", 1 if path.startswith(_MAPPINGS) else -1)
        table = machine
        for name in parents:
            table = None if table is None else table.setdefault(name, {})
        if table is not None:
            table[last] = _plain(last, value)
    if isinstance(machine.get("gpus"), dict) or count is not None:
        machine["gpus"] = [machine.get("gpus", {})] * (1 if count is None else count)
    intent = Intent(device=device, workload=None if workload == "absent" else workload)
    return situate(decode(Environment, machine), intent, matrix)


def _plain(name, value):
    if value == "absent":
        return [] if name in _EMPTY_LISTS else None
    return {} if value == "present" else value

"""Change the code in small ways, and list the changes that no test notices.

    python -m scripts.mutation [SOURCE...] [--tests PATH...] [--part 1/2] [--again OUTPUT]

Needs Linux and Python 3.9. The tests are collected once. Each mutant gets a fork, which runs only
the tests that reach its line, the likeliest first. mutmut works alike, but
leaves out decorated functions, and every rule is one.
"""

from __future__ import annotations

import argparse
import gc
import multiprocessing
import os
import pickle
import re
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Callable, Iterator

import coverage
import pytest
from _pytest.runner import runtestprotocol

from scripts.mutation.mutants import Mutant, apply, live_functions, mutants_of

_SOURCES = ["compatcheck/rules", "compatcheck/fixes", "compatcheck/logs", "compatcheck/cluster"]
_SLOW = 0.1  # seconds; one such test can use up a mutant's time
_TESTS = [
    *(f"tests/{one}" for one in ("rules", "fixes", "logs", "cluster", "matrix", "situation")),
    *("tests/render", "tests/session/test_judging.py"),
]


def _in_fork(work: Callable[[], bool]) -> bool:
    child = os.fork()
    if not child:
        try:
            os._exit(0 if work() else 1)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _passes(item: pytest.Item) -> bool:
    return not any(report.failed for report in runtestprotocol(item, log=False))


class Mutation:
    def __init__(self, paths: list[Path], mutants: list[Mutant], seconds: float) -> None:
        self.paths, self.mutants, self.seconds = paths, mutants, seconds
        names = (".".join(path.relative_to(Path.cwd()).with_suffix("").parts) for path in paths)
        self.modules = list(map(import_module, names))
        self.survivors: list[str] = []

    def forget(self) -> None:
        """A cached result would hide the code."""
        for module in self.modules:
            for value in vars(module).values():
                if hasattr(value, "cache_clear") and value.__module__ == module.__name__:
                    value.cache_clear()

    def measure(self, items: list[pytest.Item], file: Path) -> bool:
        """Save, for each line, the passing tests that reach it, and each test's time."""
        tracer = coverage.Coverage(data_file=None, include=list(map(str, self.paths)))
        tracer.start()
        times = {}
        for number, item in enumerate(items):
            tracer.switch_context(str(number))
            self.forget()
            started = time.process_time()
            if _passes(item):
                times[number] = time.process_time() - started
        tracer.stop()
        reached = {path: tracer.get_data().contexts_by_lineno(str(path)) for path in self.paths}
        file.write_bytes(pickle.dumps((reached, times)))
        return True

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            _in_fork(lambda: self.measure(session.items, Path(folder, "reached")))
            reached, times = pickle.loads(Path(folder, "reached").read_bytes())
        print(f"{len(times)} of {len(session.items)} tests pass and are used", flush=True)
        functions = {path: live_functions(path) for path in self.paths}
        gc.freeze()  # or each fork's collector would copy all of the memory
        noticed = multiprocessing.RawArray("i", len(session.items))  # counted across forks
        for mutant in self.mutants:
            numbers = {int(one) for one in reached[mutant.path].get(mutant.line, ()) if one}
            tests = _spread(session.items, sorted(numbers & set(times), key=times.get))
            aimed = _aimed_at(reached[mutant.path], mutant.around, tests)
            tests.sort(key=lambda one: (times[one] > _SLOW, one not in aimed, not noticed[one]))
            survives = partial(self.survives, mutant, functions, session.items, tests, noticed)
            if _in_fork(survives):
                place = f"{mutant.path.relative_to(Path.cwd())}:{mutant.line}"
                self.survivors.append(place)
                note = "" if tests else " (not reached)"
                print(f"{place}{note}: {mutant.description}", flush=True)
        return True

    def survives(self, mutant, functions, items, tests: list[int], noticed) -> bool:
        apply(mutant, functions[mutant.path])
        self.forget()
        # An endless loop is noticed too.
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        signal.setitimer(signal.ITIMER_PROF, self.seconds + 30)
        # Giving up early counts as survival, so the score errs on the low side.
        give_up = time.process_time() + self.seconds
        for number in tests:
            if time.process_time() < give_up and not _passes(items[number]):
                noticed[number] += 1
                return False
        return True


def _aimed_at(reached: dict[int, list[str]], lines: range, tests: list[int]) -> set[int]:
    """Every test passes a rule's first lines. Its own tests are those that reach its rarest."""
    reaching = ({int(one) for one in reached.get(line, ()) if one} for line in lines)
    rare = [numbers for numbers in reaching if len(numbers) * 4 < len(tests)]
    return {one for numbers in rare for one in [one for one in tests if one in numbers][:40]}


def _spread(items: list[pytest.Item], numbers: list[int]) -> list[int]:
    """A few cases of each test function before more of any."""
    seen: Counter[str] = Counter()
    turns = {}
    for number in numbers:
        name = items[number].nodeid.partition("[")[0]
        seen[name] += 1
        turns[number] = seen[name] // 8
    return sorted(numbers, key=turns.get)


def _listed(mutants: list[Mutant], output: str) -> Iterator[Mutant]:
    """Lines may have moved since."""
    listed = set(re.findall(r"^(\S+\.py):\d+[^:]*: (.*)", output, re.MULTILINE))
    return (
        one for one in mutants if (str(one.path.relative_to(Path.cwd())), one.description) in listed
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=_SOURCES)
    parser.add_argument("--tests", nargs="+", default=_TESTS)
    parser.add_argument("--part", default="1/1", help="every n-th mutant, from the k-th: k/n")
    parser.add_argument("--seconds", type=float, default=3, help="of tests for one mutant")
    parser.add_argument("--again", type=Path, help="only the survivors in this earlier output")
    arguments = parser.parse_args()
    roots = [Path(one).absolute() for one in arguments.sources]
    paths = [path for one in roots for path in (sorted(one.rglob("[!_]*.py")) or [one])]
    part, parts = map(int, arguments.part.split("/"))
    mutants = [one for path in paths for one in mutants_of(path)]
    if arguments.again:
        mutants = list(_listed(mutants, arguments.again.read_text(encoding="utf-8")))
    mutation = Mutation(paths, mutants[part - 1 :: parts], arguments.seconds)
    options = ["-q", "-s", "--tb=no", "--no-summary", "-p", "no:cacheprovider", "-p", "no:xdist"]
    if pytest.main([*options, *arguments.tests], plugins=[mutation]):
        return 2
    total, left = len(mutation.mutants), len(mutation.survivors)
    print(f"{total - left} of {total} mutants are noticed")
    return int(left > 0)


if __name__ == "__main__":
    sys.exit(main())

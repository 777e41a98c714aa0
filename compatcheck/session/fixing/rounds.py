"""Check, plan, ask and apply, until the check is clean or nothing more helps."""

from __future__ import annotations

import tempfile
from typing import Callable, Iterator, NamedTuple, Sequence

from compatcheck.base.text import Text
from compatcheck.facts.environment import Environment
from compatcheck.fixes.commands import changes_environment
from compatcheck.fixes.lowering import combined, other_than_pins, pins_in
from compatcheck.fixes.pins import name_of, releases_of
from compatcheck.fixes.planning import Plan, make_plan
from compatcheck.fixes.settling import errors_of, faults_of, worse
from compatcheck.fixes.tools import is_plain, named_in
from compatcheck.probes import inventory
from compatcheck.render.fix import Ending, Proposal
from compatcheck.rules.base import Raised
from compatcheck.rules.steps import Install, Remove, Step, Supply
from compatcheck.session.fixing import record as records
from compatcheck.session.fixing.followers import follow_down
from compatcheck.session.fixing.record import Record
from compatcheck.session.fixing.restoring import difference, restore
from compatcheck.session.fixing.workplace import Workplace
from compatcheck.session.judging import judge_with_trials
from compatcheck.situation.intent import Intent
from compatcheck.situation.situating import Situation

_MOST_ROUNDS = 12
_MOST_FAILURES = 6  # with no network, every other wheel would fail too
_PUTTING_BACK = Text("That failed. Putting back what was there.", "该步骤失败，正在恢复原状。")
_WORSE = Text(
    "The changes led to an error that was not there before. Taking them back.",
    "改动导致了原本没有的错误，正在撤销。",
)


class Look(NamedTuple):
    situation: Situation
    faults: Sequence[Raised]

    @property
    def environment(self) -> Environment:
        return self.situation.environment


class Fixer:
    """`observe` checks the machine afresh. `agree` shows a proposal, and says whether to go on."""

    def __init__(
        self,
        place: Workplace,
        intent: Intent,
        observe: Callable[[], Situation],
        agree: Callable[[Proposal], bool],
    ) -> None:
        self._place, self._intent, self._observe, self._agree = place, intent, observe, agree
        self._tried: list[Sequence[Step]] = []
        self._failed: set[str] = set()
        self._failures = 0
        self._origin: Record | None = None
        self._working: Record | None = None  # the first state with no error
        self._held = self._versions()
        self.look = self._look()

    def _look(self) -> Look:
        situation = self._observe()
        return Look(situation, faults_of(judge_with_trials(situation, self._intent).raised))

    def _versions(self) -> list[str]:
        return [one.entry for one in inventory.distributions(self._place.interpreter).values()]

    def run(self) -> Ending:
        first = self.look.faults
        ending = self._rounds()
        if not self._origin:
            return ending
        if ending in ("stuck", "failed") and not self._working and self._warnings_misled(first):
            # The plan for all has been tried, so the next is for the errors alone.
            self._tried, self._failures = self._tried[:1], 0
            ending = self._take_back(self._origin)
            ending = self._rounds() if ending == "taken-back" else ending
        if self._working and errors_of(self.look.faults):
            ending = self._take_back(self._working)
        if ending != "not-restored":
            self._finish(self._origin)
        return ending

    def _warnings_misled(self, first: Sequence[Raised]) -> bool:
        """Whether a new error is left, which a warning's cure may have brought."""
        is_mixed = len(errors_of(first)) < len(first)
        return is_mixed and bool(errors_of(worse(self.look.faults, first)))

    def _take_back(self, record: Record) -> Ending:
        self._place.say(_WORSE)
        restored = self._restore(record)
        self.look = self._look()
        return "taken-back" if restored else "not-restored"

    def _rounds(self) -> Ending:
        for _ in range(_MOST_ROUNDS):
            plan, steps = self._next()
            if not plan or self._failures >= _MOST_FAILURES:
                break
            if not self._agree(self._proposal(steps, self.look.faults)):
                return "not-applied"
            self._place.lock()
            if not self._origin and self._held != self._versions():  # another run came first
                self._held, self.look = self._versions(), self._look()
                continue
            self._tried.append(steps)
            before = self._record()
            if not self._working and not errors_of(self.look.faults):
                self._working = before
            if self._apply(steps):
                if not self._follow_down(before):
                    return "not-restored"
                self.look = self._look()
            elif self._put_back(before):
                self._note_failure(plan)
            else:
                self.look = self._look()
                return "not-restored"
        return "clean" if not self.look.faults else "failed" if self._failures else "stuck"

    def _next(self) -> tuple[Plan | None, Sequence[Step]]:
        """The first plan that is untried: for all faults, or failing that for the errors."""
        faults, situation = self.look.faults, self.look.situation
        for wanted in (faults, errors_of(faults)):
            plan = make_plan(wanted, situation, self._intent.ignore, self._failed)
            steps = list(filter(self._may_take, plan.steps))
            for attempt in self._attempts(steps) if self._failures else [steps]:
                if attempt and attempt not in self._tried:
                    return plan, attempt
        return None, ()

    def _attempts(self, steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
        """The same plan, asking less and less of the installer."""
        yield steps
        bare = [one._replace(keep=()) if isinstance(one, Install) else one for one in steps]
        yield bare
        # A suite may declare a ceiling that this Python cannot meet, and work without it.
        # The next check names whatever it really lacks.
        pins = pins_in(bare)
        suites = tuple(pin for pin in pins if releases_of(name_of(pin), self.look.situation))
        rest = tuple(pin for pin in pins if pin not in suites)
        if suites and errors_of(self.look.faults) and not self._place.project:
            others = [Install(rest)] if rest else []
            yield combined([Supply(suites, again=True), *others, *other_than_pins(bare)])
        # One of the suite's other requirements may be all that cannot be installed.
        facts = {path for one in self.look.faults for path in one.problem.facts}
        needed = tuple(pin for pin in pins if f"packages.{name_of(pin)}" in facts)
        if needed and len(needed) < len(pins) and not any(isinstance(one, Remove) for one in bare):
            yield combined([Install(needed), *other_than_pins(bare)])

    def _may_take(self, step: Step) -> bool:
        """An editable install is the user's own source tree."""
        installed = inventory.distributions(self._place.interpreter)
        named = (installed.get(name_of(one)) for one in named_in(step))
        is_own = any(one and inventory.is_editable(one) for one in named)
        return changes_environment(step) and all(map(is_plain, named_in(step))) and not is_own

    def _proposal(self, steps: Sequence[Step], faults: Sequence[Raised]) -> Proposal:
        installed = inventory.distributions(self._place.interpreter)
        named = dict.fromkeys(name_of(one) for step in steps for one in named_in(step))
        local = [
            one for one in named if one in installed and not inventory.is_from_index(installed[one])
        ]
        return Proposal(self.look.environment, faults, steps, local)

    def _record(self) -> Record:
        """The first of a run is saved, unless a run that was cut short left one."""
        likely = self.look.situation.builds.likely
        record = records.take_record(self._place, likely[0].id if likely else None)
        if not self._origin:
            self._origin, self._earlier = record, records.load(self._place)
            if not self._earlier or self._earlier.finished:
                records.save(record, self._place)
        return record

    def _finish(self, origin: Record) -> None:
        """A run that changed nothing leaves the record of the run before it."""
        earlier, place = self._earlier, self._place
        if difference(origin, place):
            kept = earlier if earlier and not earlier.finished else origin
            records.save(
                kept._replace(finished=True, project_after=records.checksums(place)), place
            )
        elif earlier:
            records.save(earlier, place)
        else:
            records.forget(place)

    def _apply(self, steps: Sequence[Step]) -> bool:
        environment = self.look.environment
        return self._can_fetch(steps) and all(self._place.take(one, environment) for one in steps)

    def _can_fetch(self, steps: Sequence[Step]) -> bool:
        """Remove nothing while its replacement is out of reach. A project has its lock file."""
        place, environment = self._place, self.look.environment
        if place.project or not any(isinstance(one, Remove) for one in steps):
            return True
        tool = place.tool(environment)
        installs = (one for one in steps if isinstance(one, Install))
        with tempfile.TemporaryDirectory() as folder:
            return all(place.run(tool.rehearse(one, folder), environment) for one in installs)

    def _follow_down(self, before: Record) -> bool:
        """False if the environment is left half changed."""
        step = follow_down(before.packages, self._place)
        if not step or not self._may_take(step) or not self._agree(self._proposal([step], ())):
            return True
        now = self._record()
        return self._apply([step]) or self._put_back(now)

    def _put_back(self, record: Record) -> bool:
        self._place.say(_PUTTING_BACK)
        return self._restore(record)

    def _restore(self, record: Record) -> bool:
        return restore(record, self._place, self.look.environment)

    def _note_failure(self, plan: Plan) -> None:
        """Once the same plan has nothing left to try, look for another wheel or release."""
        self._failures += 1
        wheel, move = plan.choice.wheel, plan.choice.move
        if not self._next()[0]:
            self._failed.update(filter(None, [move or (wheel and wheel.candidate.requirement)]))

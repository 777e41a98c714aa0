"""`compatcheck fix`."""

from __future__ import annotations

import contextlib
import sys

from compatcheck.base.errors import InputError
from compatcheck.base.text import Text, printable
from compatcheck.cli.request import Request, intent_of
from compatcheck.facts.environment import Environment
from compatcheck.probes.host import Host
from compatcheck.probes.interpreter import ask, for_command, is_own_environment
from compatcheck.render.fix import Ending, Proposal, fix_result, proposal_page, undo_page
from compatcheck.render.page import Page, Result
from compatcheck.session import live, privacy
from compatcheck.session.checking import evaluate
from compatcheck.session.fixing import record as records
from compatcheck.session.fixing.restoring import difference, restore
from compatcheck.session.fixing.rounds import Fixer
from compatcheck.session.fixing.workplace import Workplace
from compatcheck.session.output import language_for, progress_line, show, write
from compatcheck.situation.situating import Situation, situate

_QUESTION = Text("Apply this plan? [y/N] ", "是否执行该计划？[y/N] ")
_INTERRUPTED = Text(
    "Stopped. `compatcheck fix --undo` puts back what was there.",
    "已中止。可用 `compatcheck fix --undo` 恢复原状。",
)


def run(request: Request) -> tuple[Result, int]:
    arguments = request.arguments
    if arguments.yes and arguments.dry_run:
        raise InputError("--yes cannot go with --dry-run", "--yes 不能与 --dry-run 同时使用")
    talk = _Talk(request)
    place = talk.place
    with contextlib.ExitStack() as stack:
        stack.callback(place.release)
        if talk.may_change and place.folder.exists():
            place.lock()  # or the check might see another run's work half done
        try:
            ending = talk.undo() if arguments.undo else talk.fix()
        except KeyboardInterrupt:
            if talk.agreed:
                talk.say(_INTERRUPTED)
            raise
    environment = privacy.redactor().environment(talk.environment)
    report = evaluate(environment, talk.intent, request.matrix, request.language)
    failing = {"error": ("error",), "warning": ("error", "warning"), "never": ()}[arguments.fail_on]
    result = fix_result(report, ending, talk.unapplied, place.ran, request.language)
    return result, int(report.status in failing or ending == "not-restored")


class _Talk:
    """One run's dealings with the person. Only the result goes to standard output."""

    def __init__(self, request: Request) -> None:
        self._request, self._arguments = request, request.arguments
        self._language = language_for(sys.stderr, request.language)
        self.intent, host = intent_of(request), Host.here()
        self.place = Workplace(
            host, for_command(host, self._arguments.python), request.matrix, self.say
        )
        at_terminal = bool(sys.stdin and sys.stdin.isatty())
        self.may_change = not self._arguments.dry_run and (self._arguments.yes or at_terminal)
        self.environment = Environment()  # as last seen, and not redacted
        self.unapplied: Page = []
        self.agreed = False

    def say(self, text: Text) -> None:
        write(printable(text.say(self._language)) + "\n", sys.stderr)

    def fix(self) -> Ending:
        fixer = Fixer(self.place, self.intent, self._observe, self._agree_to)
        ending = fixer.run()
        return "refused" if ending == "not-applied" and self._is_refused() else ending

    def undo(self) -> Ending:
        place, record = self.place, records.load(self.place)
        if not record:
            raise InputError(
                "no fix of this environment is on record, so there is nothing to undo",
                "该环境没有修复记录，无需撤销",
            )
        self._observe(deep=False)
        changes = difference(record, place)
        pages = [undo_page(*changes, one) for one in (self._language, self._request.language)]
        if not self._agree(*pages):
            return "not-applied"
        restored = restore(record, place, self.environment)
        if restored:
            records.forget(place)
        self._observe()
        return "restored" if restored else "not-restored"

    def _observe(self, *, deep: bool = True) -> Situation:
        place, arguments, matrix = self.place, self._arguments, self._request.matrix
        if self.agreed:  # new .pth files change the path
            again = ask(place.host, place.interpreter.executable)
            place.interpreter = again._replace(named=place.interpreter.named)
        with progress_line() as step:
            self.environment = live.observe(
                place.host,
                place.interpreter,
                matrix,
                redact=False,
                deep=self.intent if deep and arguments.deep else None,
                script=arguments.script,
                progress=lambda name: step(f"--deep: {name}"),
            )
        return situate(self.environment, self.intent, matrix)

    def _is_refused(self) -> bool:
        interpreter = self.place.interpreter
        return self.environment.installer.tool == "venv" or is_own_environment(interpreter)

    def _agree_to(self, proposal: Proposal) -> bool:
        later = proposal_page(proposal, self._request.language, with_faults=False)
        return not self._is_refused() and self._agree(
            proposal_page(proposal, self._language), later
        )

    def _agree(self, now: Page, later: Page) -> bool:
        """`later` is the page for the result, where the plan stays if it is not applied."""
        agreed = self.may_change
        if agreed:
            show(now, sys.stderr)
        if agreed and not self._arguments.yes:
            write(_QUESTION.say(self._language), sys.stderr)
            agreed = sys.stdin.readline().strip().lower() in ("y", "yes", "是", "ｙ")
        self.agreed |= agreed
        self.unapplied = [] if agreed else later
        return agreed

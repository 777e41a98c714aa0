"""`compatcheck explain`."""

from __future__ import annotations

import contextlib
import sys
from typing import Callable

from compatcheck.base.errors import InputError, file_error
from compatcheck.base.text import Text
from compatcheck.cli.request import Request, intent_of, machine_of
from compatcheck.facts.environment import Environment
from compatcheck.logs.scanning import Scan, scan
from compatcheck.render.explain import explain_result
from compatcheck.render.page import Result
from compatcheck.session import live
from compatcheck.session.explaining import explain_scan
from compatcheck.session.output import progress_line


def run(request: Request) -> tuple[Result, int]:
    arguments = request.arguments
    name = arguments.log or "-"
    if name == arguments.source == "-":
        raise InputError(
            "the log and --from cannot both be standard input", "日志和 --from 不能同时来自标准输入"
        )
    if not arguments.log and sys.stdin.isatty():
        raise InputError(
            "name a log file, or pipe one in; `compatcheck explain -` takes a pasted one",
            "请指定日志文件或通过管道传入；如需粘贴，请用 `compatcheck explain -`",
        )
    has_machine = arguments.source or arguments.here
    machine, intent = machine_of(request) if has_machine else (Environment(), intent_of(request))
    scanned = _scan(name, request)
    redact: Callable[[str], str] = str
    if not arguments.no_redact:
        redactor = live.redactor()
        scanned = scanned._replace(environment=redactor.environment(scanned.environment))
        redact = redactor.text
    explanation = explain_scan(scanned, machine, intent, request.matrix, request.language, redact)
    return explain_result(explanation, request.language), 0


def _scan(name: str, request: Request) -> Scan:
    try:
        with progress_line() as progress, contextlib.ExitStack() as files:
            stream = sys.stdin.buffer if name == "-" else files.enter_context(open(name, "rb"))

            def report(done: int) -> None:
                if done >> 24:  # a short log is read before anyone could look
                    progress(
                        Text(f"read {done >> 20} MiB", f"已读取 {done >> 20} MiB").say(
                            request.language
                        )
                    )

            return scan(stream, request.matrix, report)
    except OSError as error:
        raise file_error(name, error) from None

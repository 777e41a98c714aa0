"""The process that checks for a job. `isolation` starts it, with only the standard library on its
path, sends it a question on standard input, and reads the answer from standard output.
"""

from __future__ import annotations

import faulthandler
import gc
import marshal
import os
import signal
import site
import sys

from compatcheck.session.isolation import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main() -> None:
    gc.disable()  # a short life with no garbage
    with open(0, "rb", closefd=False) as questions:
        asked = marshal.load(questions)
    # In case the job is killed before it can end a hang.
    with open(os.devnull, "w") as nowhere, open(os.dup(1), "wb") as answers:
        faulthandler.dump_traceback_later(asked["seconds"] + 2, exit=True, file=nowhere)
        os.dup2(nowhere.fileno(), 1)
        _take_the_place_of(asked)
        answers.write(MARK + marshal.dumps(_answer(asked)))
        answers.flush()
        # A thread that is stuck on a stalled mount would keep the channel open.
        os.dup2(nowhere.fileno(), 0)
    os._exit(0)


def _take_the_place_of(job: dict[str, Any]) -> None:
    del os.environ["COMPATCHECK_CHILD"]
    if sys.platform != "win32":
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it is ignored, exit codes are lost
    if not getattr(sys, "frozen", False):
        # Our dependencies are installed ones. A psutil.py beside the job's script is not ours.
        home = sys.path.pop()
        installed = [one for one in job["path"] if one not in sys.path and _has_installs(one)]
        sys.path += [home, *installed] if _has_installs(home) else [*installed, home]
    names = job["sys"]
    if os.path.basename(names["executable"] or "") == os.path.basename(sys.executable):
        sys.executable = names["executable"]
    sys.prefix, sys.exec_prefix = names["prefix"], names["exec_prefix"]
    site.USER_SITE, site.ENABLE_USER_SITE = job["user_site"], bool(job["user_site"])


def _has_installs(entry: str) -> bool:
    if os.path.basename(entry) in ("site-packages", "dist-packages") or os.path.isfile(entry):
        return True
    try:
        return any(name.endswith(".dist-info") for name in os.listdir(entry))
    except OSError:
        return False


def _answer(asked: dict[str, Any]) -> dict[str, Any]:
    try:
        from compatcheck.session.answers import answer

        return answer(asked)
    except Exception as error:
        from compatcheck.base.text import printable
        from compatcheck.session.privacy import redactor

        return {"failure": printable(redactor().text(f"{type(error).__name__}: {error}"))[:300]}


if __name__ == "__main__":
    main()

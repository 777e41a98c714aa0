"""Keeps a job off the network, and tells when that is why it failed."""

import os
import socket
import sys

from .. import trials

MYPY = False
if MYPY:
    from typing import Any, Callable, List  # noqa: F401

_VARIABLES = {
    "HF_HUB_OFFLINE": "1",
    "NO_ALBUMENTATIONS_UPDATE": "1",
    "PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK": "True",
    "DISABLE_MODEL_SOURCE_CHECK": "True",
    "no_proxy": "*",  # a proxy on this machine would be a way out
    "NO_PROXY": "*",
}
_REFUSAL = "the trial is offline"
_refused = []  # type: List[str]


def _check(host):
    # type: (Any) -> None
    if host not in (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", socket.gethostname()):
        _refused.append(str(host))
        raise socket.gaierror(socket.EAI_NONAME, _REFUSAL)


def disconnect(scratch):
    # type: (str) -> None
    os.environ.update(_VARIABLES)
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def look_up_here(host, *arguments, **keywords):
        # type: (Any, *Any, **Any) -> Any
        _check(host)
        return look_up(host, *arguments, **keywords)

    def connect_here(self, address):
        # type: (Any, Any) -> None
        if isinstance(address, tuple) and self.type != socket.SOCK_DGRAM:  # that sends nothing
            _check(address[0])
        connect(self, address)

    socket.getaddrinfo = look_up_here
    socket.socket.connect = connect_here  # type: ignore[method-assign]
    _bring_fonts(scratch)


def _bring_fonts(scratch):
    # type: (str) -> None
    """PaddleX downloads its fonts once. A job finds them at home, and so must the trial."""
    home, copy = (
        os.path.join(one, ".paddlex", "fonts") for one in (os.path.expanduser("~"), scratch)
    )
    if os.path.isdir(home) and not os.path.isdir(copy):
        os.makedirs(copy)
        for name in os.listdir(home):
            if name.endswith(".ttf"):
                with open(os.path.join(home, name), "rb") as font:  # noqa: SIM117
                    with open(os.path.join(copy, name), "wb") as target:
                        target.write(font.read())


def noticing(action, *arguments):
    # type: (Callable[..., Any], *Any) -> None
    """A refused connection that the job survives, such as a look for updates, is no failure."""
    try:
        action(*arguments)
    except Exception:
        error = sys.exc_info()[1]  # type: Any
        while _refused and error is not None:
            if _REFUSAL in repr(error) or "Download from" in repr(error):
                trials.show_traceback()
                raise trials.Outcome("needs-network", _refused[-1])  # noqa: B904
            error = getattr(error, "__context__", None)
        raise

"""Ranks that ask the same question at the same time share one checker.

They meet at a socket in Linux's abstract namespace, which is no file and ends with its process. An
answer goes only to ranks that wait while it is made, so it is never out of date.
"""

from __future__ import annotations

import os
import sys
import time

from compatcheck.session import isolation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Launchers give each rank its own value of these. Any other difference means a check of its own.
_OF_ONE_RANK = (
    "FLAGS_selected_",
    "HYDRA_",
    "MPI_",
    "MV2_",
    "OMPI_",
    "PADDLE_CURRENT_ENDPOINT",
    "PADDLE_TRAINER_ID",
    "PMI_",
    "PMIX_",
    "SLURM_",
    "TORCHELASTIC_",
    "WORLD_DEVICE_IDS",
)
_PRIME = (1 << 127) - 25  # a digest without hashlib, which takes time to import
_MOST_RANKS = 4096

if sys.platform != "linux":
    ask_together = isolation.ask
else:
    import _socket

    def ask_together(asked: dict[str, Any]) -> dict[str, Any]:
        deadline, address = time.monotonic() + asked["seconds"], _address(asked)
        for _ in range(3):  # the rank that leads may finish or die just as this one arrives
            channel = _socket.socket(_socket.AF_UNIX)
            try:
                channel.bind(address)
            except OSError:
                printed = _follow(channel, address, deadline)
            else:
                printed = _lead(channel, asked, deadline)
            finally:
                channel.close()
            if printed:
                return isolation.parse(printed)
        return isolation.parse(isolation.converse(asked, deadline))

    def _address(asked: dict[str, Any]) -> str:
        variables = sorted(
            (name, value)
            for name, value in os.environ.items()
            if "RANK" not in name and not name.startswith(_OF_ONE_RANK)
        )
        # The links name the folder and the mounts without touching a mount that may be stalled.
        places = [_link(f"/proc/self/{name}") for name in ("cwd", "ns/mnt")]
        everything = ascii((os.getuid(), places, asked, variables)).encode()
        return f"\0compatcheck-{int.from_bytes(everything, 'big') % _PRIME:x}"

    def _link(path: str) -> str:
        try:
            return os.readlink(path)
        except OSError:
            return str(os.getpid())  # what cannot be compared is not shared

    def _lead(listener: _socket.socket, asked: dict[str, Any], deadline: float) -> bytes:
        listener.listen(_MOST_RANKS)
        printed = isolation.converse(asked, deadline) or b"\n"
        listener.setblocking(False)
        for _ in range(_MOST_RANKS):
            try:
                follower = _socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]
            except OSError:
                break
            if _is_same_user(follower):
                isolation.send(follower, printed, deadline)
            follower.close()
        return printed

    def _follow(channel: _socket.socket, address: str, deadline: float) -> bytes:
        channel.setblocking(False)
        if channel.connect_ex(address) or not _is_same_user(channel):
            time.sleep(0.005)
            return b""
        return isolation.receive(channel, deadline)

    def _is_same_user(channel: _socket.socket) -> bool:
        """Such a socket has no permissions, so anyone on the node could be at its other end."""
        credentials = channel.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
        return int.from_bytes(credentials[4:8], sys.byteorder) == os.geteuid()

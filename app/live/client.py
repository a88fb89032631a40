"""The connection of a client that is waiting for events."""

import socket
import sys
from contextlib import suppress
from typing import Self

import gevent
from gevent.event import Event

_READABLE = 1


class Client:
    """Lets a request sleep until it is woken, its time is up, or the client hangs up.

    Without watching the socket, a hang-up would show only at the second write after it.
    """

    __slots__ = ("_watcher", "_woken", "is_gone", "socket")

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.is_gone = False
        self._woken = Event()

    def __enter__(self) -> Self:
        self._watcher = gevent.get_hub().loop.io(self.socket.fileno(), _READABLE)
        self._watcher.start(self._on_readable)
        return self

    def __exit__(self, *_: object) -> None:
        self._watcher.close()

    def wake(self) -> None:
        self._woken.set()

    def sleep(self, seconds: float) -> None:
        self._woken.wait(max(seconds, 0))
        self._woken.clear()

    def give_up_after(self, seconds: int) -> None:
        """Ends a write that makes no progress, and a connection whose far end has vanished."""
        self.socket.settimeout(seconds)
        if sys.platform == "linux":  # pings fit in the buffer, so TCP would retry for 15 minutes
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, seconds * 1000)

    def hang_up(self) -> None:
        self.is_gone = True
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def _on_readable(self) -> None:
        # The client has hung up, or has sent its next request. Either way, stop watching.
        self._watcher.stop()
        try:
            self.is_gone = not self.socket.recv(1, socket.MSG_PEEK)
        except (OSError, ValueError):
            self.is_gone = True
        if self.is_gone:
            self.wake()

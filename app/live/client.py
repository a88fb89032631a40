"""The connection of a client that is waiting for events."""

import socket
import sys
from contextlib import suppress
from typing import Any, Self

import gevent
from gevent.hub import Waiter

_READABLE = 1


class Client:
    """Lets a request sleep until it is woken, its time is up, or the client hangs up.

    Without watching the socket, a hang-up would show only at the second write after it.
    """

    __slots__ = ("_is_woken", "_loop", "_sleeper", "_watcher", "is_gone", "socket")

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.is_gone = False
        self._loop: Any = gevent.get_hub().loop
        # In place of gevent's Event and Timeout, which would be a tenth of a long-poll's cost.
        self._sleeper: Waiter[None] | None = None
        self._is_woken = False

    def __enter__(self) -> Self:
        self._watcher = self._loop.io(self.socket.fileno(), _READABLE)
        self._watcher.start(self._on_readable)
        return self

    def __exit__(self, *_: object) -> None:
        self._watcher.close()

    def stop_watching(self) -> None:
        self._watcher.stop()

    def wake(self) -> None:
        """Ends the present sleep, or else the next."""
        if self._sleeper and not self._is_woken:
            self._loop.run_callback(self._resume, self._sleeper)
        self._is_woken = True

    def sleep(self, seconds: float) -> None:
        if not self._is_woken:
            sleeper = self._sleeper = Waiter()
            timer = self._loop.timer(max(seconds, 0))
            timer.start(self._resume, sleeper)
            try:
                sleeper.get()
            finally:
                self._sleeper = None
                timer.close()
        self._is_woken = False

    def give_up_after(self, seconds: int) -> None:
        """Ends a write that makes no progress, and a connection whose far end has vanished."""
        self.socket.settimeout(seconds)
        # Pings fit in the buffer, so TCP would retry for 15 minutes.
        if sys.platform == "linux" and self.socket.family != socket.AF_UNIX:
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, seconds * 1000)

    def hang_up(self) -> None:
        self.is_gone = True
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def _resume(self, sleeper: "Waiter[None]") -> None:
        if sleeper is self._sleeper:  # or that sleep has already ended in the other way
            sleeper.switch(None)

    def _on_readable(self) -> None:
        # The client has hung up, or has sent its next request. Either way, stop watching.
        self._watcher.stop()
        try:
            self.is_gone = not self.socket.recv(1, socket.MSG_PEEK)
        except (OSError, ValueError):
            self.is_gone = True
        if self.is_gone:
            self.wake()

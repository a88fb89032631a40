"""A client's socket as gunicorn's parser and response see it: every wait on it is accounted for."""

import errno
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import gevent
from gunicorn.http.errors import LimitRequestHeaders

from ..core.capacity import KIB
from ..core.errors import RateLimited
from .waiting_room import Wait, WaitingRoom, let_others_run

T = TypeVar("T")

MAX_HEAD_BYTES = 32 * KIB
PIECE_BYTES = 64 * KIB

# gunicorn reads this many bytes at a time when it parses them, and more when it only copies.
_PARSED_READ_BYTES = 8192
# More lines than a head may have, so they are tiny chunks or pipelined requests.
_COSTLY_LINES = 128
_READS_WITHOUT_A_PAUSE = 2  # a head, and a small body
# No more of a body than this stays in memory: an upload goes on to disk.
_MOST_BODY_BYTES_HELD = 256 * KIB
# Fewer bytes than this do not count as progress, or a client could stay by dripping them.
_PROGRESS_BYTES = 16 * KIB


class Dropped(RateLimited):
    """Ends a wait. A request that is reading its body is refused with it."""

    def __init__(self) -> None:
        super().__init__(
            "Too many requests are arriving slowly, and this one had stalled. Send it again.",
            retry_after=1,
        )


class Connection:
    __slots__ = (
        "_greenlet",
        "_reads",
        "_room",
        "_socket",
        "held_bytes",
        "is_dropped",
        "received_bytes",
        "since",
        "wait",
    )

    def __init__(self, client: socket.socket, room: WaitingRoom) -> None:
        self._socket = client
        self._room = room
        self._greenlet: Any = None  # set while the connection waits
        self.is_dropped = False
        self.begin(Wait.HEAD)

    def begin(self, wait: Wait, received_bytes: int = 0) -> None:
        self.wait = wait
        self.since = time.monotonic()
        self.received_bytes = received_bytes
        self.held_bytes = self._reads = 0

    def begin_body(self) -> None:
        """The head's bytes go on counting, since the request keeps them."""
        self.wait = Wait.TRANSFER
        self.since = time.monotonic()

    def recv(self, size: int) -> bytes:
        before = self.received_bytes
        if self.wait is Wait.HEAD:
            if before >= MAX_HEAD_BYTES:
                raise LimitRequestHeaders("the whole head")
            size = min(size, MAX_HEAD_BYTES - before)
            self.held_bytes = 2 * before  # both parsers keep two copies
        else:
            self.held_bytes = min(before, _MOST_BODY_BYTES_HELD)
        self._reads += 1
        if self._reads > _READS_WITHOUT_A_PAUSE:  # a fast sender's socket never runs dry
            self._waiting_for(let_others_run)
        data = self._waiting_for(self._socket.recv, min(size, PIECE_BYTES))

        self.received_bytes = after = before + len(data)
        if self.wait is Wait.NEXT_REQUEST:
            self.wait, self.since = Wait.HEAD, time.monotonic()
        elif self.wait is Wait.TRANSFER and after // _PROGRESS_BYTES > before // _PROGRESS_BYTES:
            self.since = time.monotonic()
        if size <= _PARSED_READ_BYTES and data.count(b"\n") > _COSTLY_LINES:
            self.take_turn()
        return data

    def sendall(self, data: bytes, *, held_bytes: int = 0) -> None:
        self.wait, self.held_bytes = Wait.TRANSFER, held_bytes
        if self.is_dropped:  # a refusal is sent only if the socket has room for it now
            self._socket.setblocking(False)
            with suppress(OSError):
                self._socket.send(data)
            return
        try:
            for start in range(0, len(data), PIECE_BYTES):
                self.since = time.monotonic()
                self._waiting_for(self._socket.sendall, data[start : start + PIECE_BYTES])
        except Dropped:
            raise ConnectionResetError(errno.ECONNRESET, "The reader stalled") from None

    def take_turn(self) -> None:
        """Waits behind the other connections that ask for much work in few bytes."""
        self.held_bytes = min(self.received_bytes, _MOST_BODY_BYTES_HELD)
        self._waiting_for(self._room.take_turn)

    def drop(self) -> None:
        self.is_dropped = True
        # Not a callback, which in a flood would queue behind every connection still to be started.
        timer = gevent.get_hub().loop.timer(0)
        timer.start(self._interrupt, timer)

    def stop_reading(self) -> None:
        """A request that has already arrived is still served."""
        # Through a copy, so that the reader sees an ordinary end and not gevent's error.
        with suppress(OSError), self._socket.dup() as copy:
            copy.shutdown(socket.SHUT_RD)

    def _waiting_for(self, action: Callable[..., T], *arguments: object) -> T:
        if self.is_dropped:
            raise Dropped
        self._room.enter(self)
        self._greenlet = gevent.getcurrent()
        try:
            return action(*arguments)
        finally:
            self._greenlet = None
            self._room.leave(self)

    def _interrupt(self, timer: Any) -> None:
        timer.close()
        if self._greenlet is not None:
            self._greenlet.throw(Dropped())

"""The connections that are waiting for their clients, and which of them to drop.

Waiting costs a client nothing, and costs the worker a descriptor and memory. So every wait has a
deadline, and when either runs short the longest waits make room for new requests.
"""

import time
from collections.abc import Iterable
from enum import Enum
from operator import attrgetter
from typing import Protocol

import gevent
from gevent.lock import Semaphore

from ..core.capacity import MOST_HELD_BYTES, Capacity

# A client that has just connected gets this long to speak before it counts as silent.
_GRACE_SECONDS = 1.0


class Wait(Enum):
    """What a connection is waiting for. The value is its deadline in seconds."""

    HEAD = 10  # a new connection's first request head, or the rest of a later one
    DISCARD = 20  # the rest of a body whose request has been answered without it
    TRANSFER = 60  # progress with a body, or with reading a reply
    NEXT_REQUEST = 95  # Heroku's router reuses a connection for 90 s, and must close it first


class Waiter(Protocol):
    wait: Wait
    since: float
    held_bytes: int

    def drop(self) -> None: ...

    def stop_reading(self) -> None: ...


class WaitingRoom:
    def __init__(self, capacity: Capacity) -> None:
        # How many connections are dropped at a time. As many places are kept free, so that gunicorn
        # never has to stop accepting.
        self._batch = max(1, capacity.spare_connections // 8)
        self._most_open = capacity.connections - self._batch
        # This many of the newest waits of each kind are assumed to be ordinary traffic.
        self._ordinary = max(1, capacity.spare_connections // 4)
        self._open: set[Waiter] = set()
        self._waiting: set[Waiter] = set()
        self._held_bytes = 0
        self._turn = Semaphore()

    @property
    def is_overfull(self) -> bool:
        return len(self._open) > self._most_open

    def admit(self, connection: Waiter) -> None:
        self._open.add(connection)
        self._free_slots()

    def forget(self, connection: Waiter) -> None:
        self._open.discard(connection)

    def enter(self, connection: Waiter) -> None:
        if self._held_bytes + connection.held_bytes > MOST_HELD_BYTES:
            self._free_memory()
        self._waiting.add(connection)
        self._held_bytes += connection.held_bytes

    def leave(self, connection: Waiter) -> None:
        if connection in self._waiting:
            self._waiting.remove(connection)
            self._held_bytes -= connection.held_bytes

    def take_turn(self) -> None:
        """Lets one caller go on in each pass of the event loop, however many there are."""
        gevent.sleep(0)  # or the last holder would take the semaphore back ahead of the queue
        with self._turn:
            let_others_run()

    def sweep(self) -> None:
        now = time.monotonic()
        self._drop([each for each in self._waiting if now - each.since > each.wait.value])
        self._free_slots()

    def close_idle(self) -> None:
        for connection in self._waiting:
            if connection.wait is not Wait.TRANSFER:
                connection.stop_reading()

    def _free_slots(self) -> None:
        """Unfinished heads go first, then stalled transfers, and idle connections last."""
        if not self.is_overfull:
            return
        oldest_first = sorted(self._waiting, key=attrgetter("since"))
        heads = [each for each in oldest_first if each.wait in (Wait.HEAD, Wait.DISCARD)]
        transfers = [each for each in oldest_first if each.wait is Wait.TRANSFER]
        idle = [each for each in oldest_first if each.wait is Wait.NEXT_REQUEST]
        silent_before = time.monotonic() - _GRACE_SECONDS
        surplus = [
            *heads[: -self._ordinary],
            *(each for each in heads[-self._ordinary :] if each.since < silent_before),
            *transfers[: -self._ordinary],
            *idle[: -self._ordinary],
        ]
        self._drop((surplus or idle)[: self._batch])

    def _free_memory(self) -> None:
        """Drops those that have held the most for the longest, so a moving upload stays."""
        now = time.monotonic()
        by_cost = sorted(self._waiting, key=lambda each: each.held_bytes * (now - each.since))
        while self._held_bytes > MOST_HELD_BYTES * 7 // 8:  # so that the sort is seldom needed
            self._drop([by_cost.pop()])

    def _drop(self, connections: Iterable[Waiter]) -> None:
        for connection in connections:
            self.leave(connection)
            self.forget(connection)
            connection.drop()


def let_others_run() -> None:
    gevent.sleep(1e-6)  # after `sleep(0)` the loop may come back without looking at any socket

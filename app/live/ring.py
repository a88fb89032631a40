"""A tenant's most recent events, so that a client that is nearly caught up needs no query."""

from collections import deque
from collections.abc import Sequence

from ..log.event_types import RETRACTING_TYPES
from ..log.events import Event

_MOST_EVENTS = 2000
_MOST_BYTES = 1 << 20


class Ring:
    def __init__(self, head: str) -> None:
        self.head = head
        self._start = head  # the event just before the oldest one kept
        self._events: deque[Event] = deque()
        self._bytes = 0

    def extend(self, events: Sequence[Event]) -> None:
        self._events.extend(events)
        self._bytes += sum(map(_weight, events))
        self.head = events[-1].id or self.head
        while len(self._events) > _MOST_EVENTS or self._bytes > _MOST_BYTES:
            self._drop_oldest()
        # A feed that is further back replays from Postgres, which no longer has the old text.
        for event in events:
            if event.type in RETRACTING_TYPES and event.id:
                self.drop_through(event.id)

    def after(self, cursor: str) -> list[Event] | None:
        """The events after `cursor`, or None if the ring does not reach it."""
        newer = []
        for event in reversed(self._events):
            if event.id == cursor:
                break
            newer.append(event)
        else:
            if cursor != self._start:
                return None
        newer.reverse()
        return newer

    def drop_through(self, event_id: str) -> None:
        while self._events and self._start < event_id:
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        event = self._events.popleft()
        self._bytes -= _weight(event)
        self._start = event.id or self._start


def _weight(event: Event) -> int:
    return len(event.data) + 100 * len(event.joins)

"""Pings every stream, a slice at a time, without waking their greenlets."""

from collections import deque
from itertools import islice

from ..infra.environment import settings
from ..infra.loops import repeat
from ..log.events import Event, encode
from .feed import Feed
from .parcels import Parcel

_SLICES = 15  # all at once would stall the process; one by one would cost ten times as much


class Heartbeats:
    def __init__(self) -> None:
        self._slices: deque[set[Feed]] = deque(set() for _ in range(_SLICES))  # the next is first

    def start(self) -> None:
        repeat(self._beat, every=settings().heartbeat_seconds / _SLICES)

    def add(self, feed: Feed) -> None:
        min(islice(self._slices, _SLICES // 2, None), key=len).add(feed)

    def discard(self, feed: Feed) -> None:
        for feeds in self._slices:
            feeds.discard(feed)

    def _beat(self) -> None:
        pings: dict[str | None, Parcel] = {}  # a tenant's live feeds all have one cursor
        self._slices.rotate(-1)
        for feed in self._slices[-1]:
            if not feed.close_reason:
                cursor = feed.cursor()
                if cursor not in pings:
                    pings[cursor] = Parcel([Event(cursor, "ping", encode({}))])
                feed.outlet.put(pings[cursor])


heartbeats = Heartbeats()

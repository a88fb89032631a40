"""Keeps verified credentials, and ends them and their feeds when they stop being good.

A revocation is announced through Redis, so it usually takes effect at once. One query every
two seconds checks all that this process relies on, so it takes effect without Redis too.
"""

import time

from ..core.actors import Actor, rests_on
from ..infra.broker import broker
from ..infra.loops import repeat
from ..queries import credentials
from .open_feeds import open_feeds
from .presence import presence

_CHECK_SECONDS = 2.0
# If checks are failing, nothing is trusted for longer than this.
_TRUST_SECONDS = 4.0
# Verifying afresh now and then is what records a key's last use.
_KEEP_SECONDS = 120.0
_MOST_KEPT = 20_000


class Access:
    def __init__(self) -> None:
        self._verified: dict[bytes, tuple[Actor, float]] = {}
        self._checked_at = 0.0

    def start(self) -> None:
        broker.subscribe("revoked", lambda id_, _: self._end({id_}))
        repeat(self._check, every=_CHECK_SECONDS)

    def recall(self, presented: bytes) -> Actor | None:
        kept = self._verified.get(presented)
        if kept is None or time.monotonic() - self._checked_at > _TRUST_SECONDS:
            return None
        expires_at = kept[0].grant.expires_at
        return kept[0] if expires_at is None or expires_at > time.time() else None

    def remember(self, presented: bytes, actor: Actor) -> None:
        if len(self._verified) >= _MOST_KEPT:
            del self._verified[next(iter(self._verified))]
        self._verified[presented] = (actor, time.monotonic())

    def _check(self) -> None:
        started_at = time.monotonic()
        self._verified = {
            presented: kept
            for presented, kept in self._verified.items()
            if started_at - kept[1] < _KEEP_SECONDS
        }
        actors = [actor for actor, _ in self._verified.values()]
        actors += [feed.actor for feed in open_feeds.all]
        if actors and (ended := credentials.ended(actors)):
            self._end(ended)
        self._checked_at = started_at

    def _end(self, ended: set[str]) -> None:
        self._verified = {
            presented: kept
            for presented, kept in self._verified.items()
            if ended.isdisjoint(rests_on(kept[0]))
        }
        for feed in list(open_feeds.all):
            if not ended.isdisjoint(rests_on(feed.actor)):
                feed.close("revoked")
        presence.forget(ended)


access = Access()

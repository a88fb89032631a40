"""Every feed that is open in this process, and the limits on how many there may be."""

import gevent

from ..core.actors import UserActor
from ..core.capacity import with_reserve
from ..core.errors import RateLimited, Unavailable
from ..infra.environment import settings
from ..infra.machine import capacity
from ..infra.metrics import OPEN_FEEDS
from .feed import Feed, Outlet
from .presence.connected import presence


class OpenFeeds:
    def __init__(self) -> None:
        self.all: set[Feed] = set()
        self.is_draining = False
        self._held: dict[str, int] = {}  # by each user, and by each tenant
        self._is_gauge_due = False

    def add(self, feed: Feed, outlet: Outlet) -> None:
        limits, (owner, tenant) = settings(), _holders(feed)
        if self.is_draining:
            raise Unavailable("This server is restarting. Connect again.")
        if len(self.all) >= self._room_for(tenant, capacity().feeds):
            raise Unavailable("This server has no room for another feed.", retry_after=5)
        if self._held.get(owner, 0) >= limits.max_feeds_per_user:
            raise RateLimited(
                f"A user may have {limits.max_feeds_per_user} feeds open. Close one: "
                "a single feed covers all of their conversations.",
                retry_after=5,
            )
        feed.outlet = outlet
        self.all.add(feed)
        self._count(feed, +1)
        if isinstance(feed.actor, UserActor):
            presence.arrive(feed.actor)

    def remove(self, feed: Feed) -> None:
        if feed not in self.all:
            return
        feed.leave()
        del feed.outlet  # it refers back to the feed, and the cycle would wait for the collector
        self.all.remove(feed)
        self._count(feed, -1)
        if isinstance(feed.actor, UserActor):
            presence.depart(feed.actor)

    def drain(self) -> None:
        self.is_draining = True
        for feed in list(self.all):
            feed.close("draining")
        presence.drain()

    def _room_for(self, tenant: str, limit: int) -> int:
        is_small = self._held.get(tenant, 0) < limit // 100
        return with_reserve(limit) if is_small else limit

    def _count(self, feed: Feed, change: int) -> None:
        for holder in _holders(feed):
            if count := self._held.pop(holder, 0) + change:
                self._held[holder] = count
        if not self._is_gauge_due:  # once for all the polls that end and begin together
            self._is_gauge_due = True
            gevent.get_hub().loop.run_callback(self._set_gauge)

    def _set_gauge(self) -> None:
        self._is_gauge_due = False
        OPEN_FEEDS.set(len(self.all))


def _holders(feed: Feed) -> tuple[str, str]:
    """Its owner and its tenant."""
    actor = feed.actor
    return (actor.id, actor.tenant_id) if isinstance(actor, UserActor) else (actor.operator_id, "")


open_feeds = OpenFeeds()

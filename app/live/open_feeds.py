"""Every feed that is open in this process, and the limits on how many there may be."""

from collections import Counter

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
        self._held: Counter[str] = Counter()  # by each user, and by each tenant

    def add(self, feed: Feed, outlet: Outlet) -> None:
        limits = settings()
        if self.is_draining:
            raise Unavailable("This server is restarting. Connect again.")
        if len(self.all) >= self._room_for(feed, capacity().feeds):
            raise Unavailable("This server has no room for another feed.", retry_after=5)
        if self._held[_owner(feed)] >= limits.max_feeds_per_user:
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

    def _room_for(self, feed: Feed, limit: int) -> int:
        is_small = self._held[_tenant(feed)] < limit // 100
        return with_reserve(limit) if is_small else limit

    def _count(self, feed: Feed, change: int) -> None:
        OPEN_FEEDS.set(len(self.all))
        for holder in (_owner(feed), _tenant(feed)):
            self._held[holder] += change
            if not self._held[holder]:
                del self._held[holder]


def _tenant(feed: Feed) -> str:
    return feed.actor.tenant_id if isinstance(feed.actor, UserActor) else ""


def _owner(feed: Feed) -> str:
    return feed.actor.id if isinstance(feed.actor, UserActor) else feed.actor.operator_id


open_feeds = OpenFeeds()

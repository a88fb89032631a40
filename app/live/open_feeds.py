"""Every feed that is open in this process, and the limits on how many there may be."""

from collections import Counter

from ..core.actors import UserActor
from ..core.errors import RateLimited, Unavailable
from ..infra.environment import settings
from .feed import Feed, Outlet
from .presence import presence


class OpenFeeds:
    def __init__(self) -> None:
        self.all: set[Feed] = set()
        self.is_draining = False
        self._per_user: Counter[str] = Counter()

    def add(self, feed: Feed, outlet: Outlet) -> None:
        limits = settings()
        if self.is_draining:
            raise Unavailable("This server is restarting. Connect again.")
        if len(self.all) >= limits.max_feeds_per_process:
            raise Unavailable("This server has no room for another feed.", retry_after=5)
        if self._per_user[_owner(feed)] >= limits.max_feeds_per_user:
            raise RateLimited(
                f"A user may have {limits.max_feeds_per_user} feeds open. Close one: "
                "a single feed covers all of their conversations.",
                retry_after=5,
            )
        feed.outlet = outlet
        self.all.add(feed)
        self._per_user[_owner(feed)] += 1
        if isinstance(feed.actor, UserActor):
            presence.arrive(feed.actor)

    def remove(self, feed: Feed) -> None:
        if feed not in self.all:
            return
        feed.leave()
        del feed.outlet  # it refers back to the feed, and the cycle would wait for the collector
        self.all.remove(feed)
        self._per_user[_owner(feed)] -= 1
        if not self._per_user[_owner(feed)]:
            del self._per_user[_owner(feed)]
        if isinstance(feed.actor, UserActor):
            presence.depart(feed.actor)

    def drain(self) -> None:
        self.is_draining = True
        for feed in list(self.all):
            feed.close("draining")
        presence.drain()


def _owner(feed: Feed) -> str:
    return feed.actor.id if isinstance(feed.actor, UserActor) else feed.actor.operator_id


open_feeds = OpenFeeds()

"""Long-polling: one feed for the length of one request."""

import time

from ..core.errors import AccessEnded, Unavailable
from ..identity.credentials import tokens
from .client import Client
from .feed import Feed
from .open_feeds import open_feeds
from .parcels import JSON_ITEMS, Parcel
from .shapes import MAX_POLL_SECONDS


class _Collector:
    def __init__(self, client: Client) -> None:
        self.items: list[bytes] = []
        self.wake = client.wake

    def put(self, parcel: Parcel) -> None:
        self.items.append(parcel[JSON_ITEMS])
        self.wake()


def poll(feed: Feed, client: Client, seconds: float) -> bytes:
    """The JSON reply: as soon as there is something in it, or after `seconds`."""
    started_at = time.monotonic()
    collector = _Collector(client)
    open_feeds.add(feed, collector)
    try:
        # A filter may leave many pages empty, and then the cursor alone reports the progress.
        while not (feed.is_live or collector.items or feed.close_reason):
            feed.advance()
            if time.monotonic() - started_at > MAX_POLL_SECONDS / 2:
                break
        if feed.is_live and not collector.items:
            with client:
                while not (collector.items or feed.close_reason or client.is_gone):
                    left = feed.seconds_left(started_at + seconds - time.monotonic())
                    if left <= 0:
                        break
                    client.sleep(left)
    finally:
        open_feeds.remove(feed)

    if feed.close_reason == "token_expired":
        raise tokens.expired()
    if feed.close_reason == "revoked":
        raise AccessEnded
    cursor = feed.poll_cursor()
    if cursor is None:
        raise Unavailable("This server is restarting. Poll again.")
    return b'{"events":[%b],"cursor":"%b"}' % (b",".join(collector.items), cursor.encode())

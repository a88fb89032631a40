"""A streamed feed: Server-Sent Events, or one JSON event a line."""

import random
from collections.abc import Iterator

from ..core.errors import Refusal, Unavailable
from ..log.events import Event, encode, passing
from .client import Client
from .feed import Feed
from .heartbeats import heartbeats
from .open_feeds import open_feeds
from .parcels import SSE, Framing
from .wires import Wire

_STALLED_WRITE_SECONDS = 30
_LONGEST_SLEEP_SECONDS = 3600


class Stream:
    """A WSGI response body. It reads its first page at once, so a bad cursor gets its 4xx."""

    def __init__(self, feed: Feed, client: Client, framing: Framing, *, is_chunked: bool) -> None:
        self._feed = feed
        self._client = client
        self._plain = framing
        self._wire = Wire(feed, client, framing._replace(is_chunked=is_chunked))

        open_feeds.add(feed, self._wire)
        try:
            feed.advance()
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[bytes]:
        # `ready` carries the feed's starting cursor. Its present cursor is past the unsent backlog.
        ready = Event(self._feed.start, "ready", encode({"cursor": self._feed.start}))
        yield retry_hint(self._plain) + self._plain.frame(ready)  # the headers go with this

        try:
            self._client.give_up_after(_STALLED_WRITE_SECONDS)
            with self._client:
                self._run()
        except OSError:
            self._client.hang_up()
        finally:
            self._wire.take_back()
            self._client.socket.settimeout(None)

    def close(self) -> None:
        heartbeats.discard(self._feed)
        open_feeds.remove(self._feed)

    def _run(self) -> None:
        feed, client, wire = self._feed, self._client, self._wire
        heartbeats.add(feed)
        while not client.is_gone:
            seconds = feed.seconds_left(_LONGEST_SLEEP_SECONDS)
            if wire.backlog:
                wire.flush()
            elif feed.close_reason:
                client.socket.sendall(
                    wire.framing.wrap(closing_frames(self._plain, feed.close_reason))
                )
                return
            elif not feed.is_live:
                self._replay()
            else:
                wire.lend()
                client.sleep(seconds)

    def _replay(self) -> None:
        try:
            self._feed.advance()
        except Unavailable:
            self._client.sleep(1)
        except Refusal:  # the client gets the refusal when it reconnects
            self._feed.close("reset")


def retry_hint(framing: Framing, at_least_ms: int = 0) -> bytes:
    """Jittered, so that the clients of a process that stops do not all return at once."""
    return b"retry: %d\n" % (at_least_ms + random.randint(250, 2500)) if framing == SSE else b""  # noqa: S311


def closing_frames(framing: Framing, reason: str, at_least_ms: int = 0) -> bytes:
    return retry_hint(framing, at_least_ms) + framing.frame(passing("close", {"reason": reason}))

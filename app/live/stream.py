"""A streamed feed. The only code that writes to a client's socket behind gunicorn's back.

Waking a greenlet for each delivery costs several times more than the write itself. So while a
stream is idle and its socket has room, the hub writes to it directly. Whatever does not fit goes
to a backlog, and the request's own greenlet sends that, in order, before the hub may write again.
"""

import os
import random
import ssl
import time
from collections.abc import Iterator

from ..core.errors import Refusal, Unavailable
from ..core.events import Event, encode, passing
from ..infra.environment import settings
from .client import Client
from .feed import Feed
from .open_feeds import open_feeds
from .parcels import SSE, Framing, Parcel

# Past this the stream is closed, and the client resumes from the log at its own pace.
MOST_BACKLOG_BYTES = 1 << 20
_STALLED_WRITE_SECONDS = 30
_SLICE_BYTES = 1 << 16


class Stream:
    """A WSGI response body. Making one takes the first step, so a bad cursor gets its status."""

    def __init__(self, feed: Feed, client: Client, framing: Framing, *, is_chunked: bool) -> None:
        self._feed = feed
        self._client = client
        self._plain = framing
        self._framing = framing._replace(is_chunked=is_chunked)
        self._backlog: list[bytes] = []
        self._backlog_bytes = 0
        # The descriptor while the hub may write to it, and otherwise None.
        self._direct: int | None = None
        self.wake = client.wake

        open_feeds.add(feed, self)
        try:
            feed.advance()
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[bytes]:
        # Where the feed started and not where it is, which is past the events in the backlog.
        ready = Event(self._feed.start, "ready", encode({"cursor": self._feed.start}))
        yield retry_hint(self._plain) + self._plain.frame(ready)  # gunicorn sends the headers now

        self._client.socket.settimeout(_STALLED_WRITE_SECONDS)
        try:
            with self._client:
                self._run()
        except OSError:
            self._client.hang_up()
        finally:
            self._direct = None
            self._client.socket.settimeout(None)

    def close(self) -> None:
        open_feeds.remove(self._feed)

    def put(self, parcel: Parcel) -> None:
        data = parcel[self._framing]
        if self._direct is not None:
            try:
                written = os.write(self._direct, data)
            except OSError:  # full or broken: the request's greenlet finds out which
                written = 0
            if written == len(data):
                return
            self._direct = None
            data = data[written:]
            self.wake()
        elif self._backlog_bytes > MOST_BACKLOG_BYTES and self._feed.is_live:
            self._feed.close("too_slow")
            return
        else:
            self.wake()
        self._backlog.append(data)
        self._backlog_bytes += len(data)

    def _run(self) -> None:
        feed, client = self._feed, self._client
        heartbeat_seconds = settings().heartbeat_seconds
        # Streams that reconnect together would otherwise be pinged together for ever.
        ping_at = time.monotonic() + heartbeat_seconds * random.uniform(0.5, 1)  # noqa: S311
        while not client.is_gone:
            seconds = feed.seconds_left(ping_at - time.monotonic())
            if self._backlog:
                self._flush()
            elif feed.close_reason:
                client.socket.sendall(self._framing.wrap(farewell(self._plain, feed.close_reason)))
                return
            elif seconds <= 0:
                self.put(Parcel([Event(feed.cursor(), "ping", encode({}))]))
                ping_at = time.monotonic() + heartbeat_seconds
            elif not feed.is_live:
                self._replay()
            else:
                if not isinstance(client.socket, ssl.SSLSocket):
                    self._direct = client.socket.fileno()
                client.sleep(seconds)
                self._direct = None

    def _flush(self) -> None:
        data = memoryview(b"".join(self._backlog))
        self._backlog, self._backlog_bytes = [], 0
        # In slices, so that the time limit is on progress and not on the whole.
        for start in range(0, len(data), _SLICE_BYTES):
            self._client.socket.sendall(data[start : start + _SLICE_BYTES])

    def _replay(self) -> None:
        try:
            self._feed.advance()
        except Unavailable:
            self._client.sleep(1)
        except Refusal:  # the client hears which one when it reconnects
            self._feed.close("reset")


def retry_hint(framing: Framing, at_least_ms: int = 0) -> bytes:
    """Jittered, so that the clients of a process that stops do not all return at once."""
    return b"retry: %d\n" % (at_least_ms + random.randint(250, 2500)) if framing == SSE else b""  # noqa: S311


def farewell(framing: Framing, reason: str, at_least_ms: int = 0) -> bytes:
    return retry_hint(framing, at_least_ms) + framing.frame(passing("close", {"reason": reason}))

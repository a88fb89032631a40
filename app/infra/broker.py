"""Redis. It makes delivery fast and holds presence; nothing in it is needed to keep a message."""

import logging
import math
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias

import gevent
import redis
from gevent.event import Event

from ..core.errors import Unavailable
from ..core.settings import Settings
from .logs import describe
from .loops import Outage, repeat
from .redis_connections import (
    COMMAND_SECONDS,
    channel_prefix,
    connect,
    is_demoted,
    next_message,
    publish_all,
    subscription,
)

log = logging.getLogger("relay.broker")

Handler: TypeAlias = Callable[[str, bytes], None]

# A send waits for its publish, so this is the most that a sick Redis can add to one.
_PUBLISH_SECONDS = 0.1
_REST_AFTER_FAILURE_SECONDS = 1.0
_BETWEEN_RECONNECTS_SECONDS = 1.0
_BETWEEN_WARNINGS_SECONDS = 60
_COMMAND_CONNECTIONS = 3


class Broker:
    def __init__(self) -> None:
        self._handlers: dict[str, list[Handler]] = defaultdict(list)
        self._outage = Outage("Redis")
        self._subscription = Outage("The Redis subscription")
        self._resting_until = 0.0
        self._warned_at = self._reconnected_at = -math.inf
        self._resubscribe_at = math.inf
        self._outbox: list[tuple[str, bytes]] = []
        self._flushed = Event()
        self._flushing_since: float | None = None

    def bind(self, settings: Settings) -> None:
        self._commands = connect(
            settings, min(_COMMAND_CONNECTIONS, settings.connections_per_worker - 1)
        )
        self.process_id = secrets.token_hex(8)
        self._signature = self.process_id.encode()  # so that a process can skip its own echo
        self._prefix = channel_prefix(self._commands)

    @contextmanager
    def commands(self, deadline: float = COMMAND_SECONDS) -> Iterator[redis.Redis]:
        """The client, for a bounded time. A Redis that is silent is left alone for a second."""
        unavailable = "Redis is not answering, and this needs it. Try again shortly."
        if time.monotonic() < self._resting_until:
            raise Unavailable(unavailable)
        timeout = gevent.Timeout(deadline)
        try:
            with timeout:
                yield self._commands
        except redis.ResponseError as error:
            # Redis answered. A Redis that is full or refuses a script still carries publishes.
            self._on_refusal(error)
            raise Unavailable("Redis refused a command that this needs. Try again later.") from None
        except (redis.RedisError, gevent.Timeout) as error:
            if isinstance(error, gevent.Timeout) and error is not timeout:
                raise
            self._resting_until = time.monotonic() + _REST_AFTER_FAILURE_SECONDS
            self._outage.begin(describe(error))
            raise Unavailable(unavailable) from None
        self._outage.end()

    def _on_refusal(self, error: redis.ResponseError) -> None:
        now = time.monotonic()
        if now - self._warned_at >= _BETWEEN_WARNINGS_SECONDS:
            self._warned_at = now
            log.warning("Redis refused a command (%s). Run `relay doctor`", describe(error))
        if is_demoted(error) and now - self._reconnected_at >= _BETWEEN_RECONNECTS_SECONDS:
            # After a failover the address leads to the new primary, but open connections do not.
            self._reconnected_at = now
            self._commands.connection_pool.disconnect(inuse_connections=False)
            # Resubscribe once the refusals have stopped, when the address leads to the new primary.
            self._resubscribe_at = now + 2 * _BETWEEN_RECONNECTS_SECONDS

    def publish(self, topic: str, subject: str, payload: bytes = b"") -> None:
        self.publish_each(topic, [(subject, payload)])

    def publish_each(self, topic: str, messages: list[tuple[str, bytes]]) -> None:
        """Tells every process, this one first. Best effort: it never fails and never waits long."""
        for subject, payload in messages:
            self._dispatch(topic, subject, payload)
            self._outbox.append((f"{self._prefix}{topic}:{subject}", self._signature + payload))
        if self._flushing_since is None:
            self._flushing_since = time.monotonic()
            gevent.spawn(self._flush)
        if time.monotonic() - self._flushing_since < _PUBLISH_SECONDS:  # else Redis is stuck
            self._flushed.wait(_PUBLISH_SECONDS)

    def _flush(self) -> None:
        """Sends all waiting publishes in one pipeline, even if their publishers gave up."""
        try:
            while self._outbox:
                outbox, self._outbox = self._outbox, []
                flushed, self._flushed = self._flushed, Event()
                self._flushing_since = time.monotonic()
                # Whoever depends on a publish also checks Postgres.
                with suppress(Unavailable), self.commands() as client:
                    publish_all(client.connection_pool, outbox)
                flushed.set()
        finally:
            self._flushing_since = None

    def subscribe(self, topic: str, handler: Handler) -> None:
        """`handler` gets the subject and the payload. It must not wait for anything."""
        self._handlers[topic].append(handler)

    def start(self) -> None:
        repeat(self._listen, every=0.25)

    def _listen(self) -> None:
        try:
            with subscription(self._commands) as connection:
                self._subscription.end()
                while time.monotonic() < self._resubscribe_at:
                    self._receive(next_message(connection))
        except redis.RedisError as error:
            self._subscription.begin(describe(error))
        if time.monotonic() >= self._resubscribe_at:
            self._resubscribe_at = math.inf

    def _receive(self, message: list[bytes]) -> None:
        if message[0] == b"pmessage" and not message[3].startswith(self._signature):
            channel = message[2].decode(errors="replace")
            if channel.startswith(self._prefix):
                topic, _, subject = channel.removeprefix(self._prefix).partition(":")
                self._dispatch(topic, subject, message[3][len(self._signature) :])

    def _dispatch(self, topic: str, subject: str, payload: bytes) -> None:
        for handler in self._handlers.get(topic, ()):
            try:
                handler(subject, payload)
            except Exception:
                log.exception("A handler of %s failed", topic)


broker = Broker()

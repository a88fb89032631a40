"""Redis. It makes delivery fast and holds presence; nothing in it is needed to keep a message."""

import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import gevent
import redis
from gevent.event import Event
from redis.backoff import NoBackoff
from redis.retry import Retry

from ..core.errors import Unavailable
from ..core.settings import Settings
from .logs import describe
from .loops import Outage, repeat

log = logging.getLogger("relay.broker")

Handler: TypeAlias = Callable[[str, bytes], None]

# A send waits for its publish, so this is the most that a sick Redis can add to one.
_PUBLISH_SECONDS = 0.1
_COMMAND_SECONDS = 1.0
_REST_AFTER_FAILURE_SECONDS = 1.0
# A subscription that does not answer a ping within this time is silently dead.
_QUIET_SECONDS = 2.0
_COMMAND_CONNECTIONS = 3


def connect(settings: Settings, connections: int) -> redis.Redis:
    tls: dict[str, Any] = {}
    if settings.redis_url.startswith("rediss://"):
        tls["ssl_ca_data"] = settings.redis_ca
        if settings.redis_tls == "unverified":
            tls.update(ssl_cert_reqs="none", ssl_check_hostname=False)
    pool = redis.BlockingConnectionPool.from_url(
        settings.redis_url,
        max_connections=connections,
        timeout=_COMMAND_SECONDS,
        socket_timeout=_QUIET_SECONDS,
        socket_connect_timeout=_QUIET_SECONDS,
        retry=Retry(NoBackoff(), 0),  # a repeated PUBLISH would arrive twice
        protocol=2,
        **tls,
    )
    return redis.Redis(connection_pool=pool)


class Broker:
    def __init__(self) -> None:
        self._handlers: dict[str, list[Handler]] = defaultdict(list)
        self._outage = Outage("Redis")
        self._subscription = Outage("The Redis subscription")
        self._resting_until = 0.0
        self._outbox: list[tuple[str, bytes]] = []
        self._flushed = Event()
        self._flushing_since: float | None = None

    def bind(self, settings: Settings) -> None:
        self._commands = connect(
            settings, min(_COMMAND_CONNECTIONS, settings.connections_per_worker - 1)
        )
        self.process_id = secrets.token_hex(8)
        self._signature = self.process_id.encode()  # so that a process can skip its own echo
        # Pub/sub ignores the database number, so the channel has to carry it.
        self._prefix = f"chat:{self._commands.get_connection_kwargs().get('db', 0)}:"

    @contextmanager
    def commands(self, deadline: float = _COMMAND_SECONDS) -> Iterator[redis.Redis]:
        """The client, for a bounded time. After a failure Redis is left alone for a second."""
        unavailable = "Redis is not answering, and this needs it. Try again shortly."
        if time.monotonic() < self._resting_until:
            raise Unavailable(unavailable)
        timeout = gevent.Timeout(deadline)
        try:
            with timeout:
                yield self._commands
        except (redis.RedisError, gevent.Timeout) as error:
            if isinstance(error, gevent.Timeout) and error is not timeout:
                raise
            self._resting_until = time.monotonic() + _REST_AFTER_FAILURE_SECONDS
            self._outage.begin(describe(error))
            raise Unavailable(unavailable) from None
        self._outage.end()

    def publish(self, topic: str, subject: str, payload: bytes = b"") -> None:
        """Tells every process, this one first. Best effort: it never fails and never waits long."""
        self._dispatch(topic, subject, payload)
        self._outbox.append((f"{self._prefix}{topic}:{subject}", self._signature + payload))
        if self._flushing_since is None:
            self._flushing_since = time.monotonic()
            gevent.spawn(self._flush)
        if time.monotonic() - self._flushing_since < _PUBLISH_SECONDS:  # else Redis is stuck
            self._flushed.wait(_PUBLISH_SECONDS)

    def _flush(self) -> None:
        """One pipeline for all that is waiting. It goes on after a publisher stops waiting."""
        try:
            while self._outbox:
                outbox, self._outbox = self._outbox, []
                flushed, self._flushed = self._flushed, Event()
                self._flushing_since = time.monotonic()
                # Whoever depends on a publish also checks Postgres.
                with suppress(Unavailable), self.commands() as client:
                    _publish_all(client.connection_pool, outbox)
                flushed.set()
        finally:
            self._flushing_since = None

    def subscribe(self, topic: str, handler: Handler) -> None:
        """`handler` gets the subject and the payload. It must not wait for anything."""
        self._handlers[topic].append(handler)

    def start(self) -> None:
        repeat(self._listen, every=0.25)

    def _listen(self) -> None:
        pool = self._commands.connection_pool
        connection = pool.connection_class(**pool.connection_kwargs)
        try:
            connection.send_command("PSUBSCRIBE", f"{self._prefix}*")
            connection.read_response()
            self._subscription.end()
            while True:
                self._receive(_next_message(connection))
        except redis.RedisError as error:
            self._subscription.begin(describe(error))
        finally:
            connection.disconnect()

    def _receive(self, message: list[bytes]) -> None:
        if message[0] == b"pmessage" and not message[3].startswith(self._signature):
            channel = message[2].decode(errors="replace").removeprefix(self._prefix)
            topic, _, subject = channel.partition(":")
            self._dispatch(topic, subject, message[3][len(self._signature) :])

    def _dispatch(self, topic: str, subject: str, payload: bytes) -> None:
        for handler in self._handlers.get(topic, ()):
            try:
                handler(subject, payload)
            except Exception:
                log.exception("A handler of %s failed", topic)


# These two use redis-py's connections directly. Its pipeline and its PubSub cost several times
# as much, which every send would pay.
def _publish_all(pool: redis.ConnectionPool, messages: list[tuple[str, bytes]]) -> None:
    connection: Any = pool.get_connection()
    try:
        commands = [("PUBLISH", *message) for message in messages]
        connection.send_packed_command(connection.pack_commands(commands))
        for _ in commands:
            connection.read_response()
    except BaseException:
        connection.disconnect()  # it may have replies that are not read
        raise
    finally:
        pool.release(connection)


def _next_message(connection: Any) -> Any:
    try:
        return connection.read_response(disconnect_on_error=False)
    except redis.TimeoutError:
        connection.send_command("PING")
        return connection.read_response()


broker = Broker()

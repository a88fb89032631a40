"""Connections to Redis, and the little of its protocol that Relay speaks directly."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import MasterDownError, NoPermissionError, ReadOnlyError
from redis.retry import Retry

from ..core.settings import Settings

COMMAND_SECONDS = 1.0
# A subscription that does not answer a ping within this time is silently dead.
_QUIET_SECONDS = 2.0


def connect(settings: Settings, connections: int) -> redis.Redis:
    tls: dict[str, Any] = {}
    if settings.redis_url.startswith("rediss://"):
        tls["ssl_ca_data"] = settings.redis_ca
        # From Python 3.13 the default refuses a CA with no keyUsage, as many private ones are.
        tls["ssl_exclude_verify_flags"] = [ssl.VERIFY_X509_STRICT]
        if settings.redis_tls == "unverified":
            tls.update(ssl_cert_reqs="none", ssl_check_hostname=False)
    pool = redis.BlockingConnectionPool.from_url(
        settings.redis_url,
        max_connections=connections,
        timeout=COMMAND_SECONDS,
        socket_timeout=_QUIET_SECONDS,
        socket_connect_timeout=_QUIET_SECONDS,
        retry=Retry(NoBackoff(), 0),  # a repeated PUBLISH would arrive twice
        protocol=2,
        **tls,
    )
    return redis.Redis(connection_pool=pool)


def channel_prefix(client: redis.Redis) -> str:
    """Pub/sub ignores the database number, so the channel has to carry it."""
    return f"chat:{client.get_connection_kwargs().get('db', 0)}:"


def is_demoted(error: redis.RedisError) -> bool:
    """Whether the error says that Redis is now a replica. Before Redis 7, scripts only quote it."""
    return isinstance(error, ReadOnlyError | MasterDownError) or "-READONLY " in str(error)


# These use bare connections, which cost a send less than redis-py's pipeline and PubSub.
@contextmanager
def subscription(client: redis.Redis) -> Iterator[Any]:
    """A connection that hears this deployment's channels, and possibly other deployments' too."""
    pool = client.connection_pool
    connection = pool.connection_class(**pool.connection_kwargs)
    try:
        try:
            connection.send_command("PSUBSCRIBE", f"{channel_prefix(client)}*")
            connection.read_response()
        except NoPermissionError:  # an ACL allows a pattern only letter for letter
            connection.send_command("PSUBSCRIBE", "chat:*")
            connection.read_response()
        yield connection
    finally:
        connection.disconnect()


def publish_all(pool: redis.ConnectionPool, messages: list[tuple[str, bytes]]) -> None:
    connection: Any = pool.get_connection()
    refusal = None
    try:
        commands = [("PUBLISH", *message) for message in messages]
        connection.send_packed_command(connection.pack_commands(commands))
        for _ in commands:
            try:
                connection.read_response()
            except redis.ResponseError as error:
                refusal = error
    except BaseException:
        connection.disconnect()  # it may have replies that are not read
        raise
    finally:
        pool.release(connection)
    if refusal:
        raise refusal


def next_message(connection: Any) -> Any:
    try:
        return connection.read_response(disconnect_on_error=False)
    except redis.TimeoutError:
        connection.send_command("PING")
        return connection.read_response()

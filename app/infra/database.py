"""Postgres connections: few, short-lived, and shared out so that no kind of work starves another.

Connections are in autocommit, so a one-statement read is one round trip. Nothing sets session
state, so PgBouncer may hand each transaction to a different server connection.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, Literal, TypeAlias, get_args
from weakref import WeakValueDictionary

import gevent
import psycopg2
import psycopg2.extensions
from gevent.lock import BoundedSemaphore
from sqlalchemy import Connection, Engine, event, exc

from ..core.errors import Unavailable
from .logs import describe
from .loops import Outage
from .metrics import POOL_WAIT_SECONDS

Lane: TypeAlias = Literal["request", "bulk", "hub"]

# Waiting for a connection and using it, together. A caller hears 503 within 5 s.
DEADLINE_SECONDS = 4.0
# One that has lain idle may have died unnoticed; a busy one is not worth the round trip.
_PING_AFTER_IDLE_SECONDS = 0.5

# The tenant whose request this is. Callers who are not identified yet share the empty string.
on_behalf_of: ContextVar[str | None] = ContextVar("on_behalf_of", default=None)

_POOL_WAITS = {lane: POOL_WAIT_SECONDS.labels(lane) for lane in get_args(Lane)}

_UUID_OID, _UUID_ARRAY_OID = 2950, 2951
_UUID_AS_TEXT = psycopg2.extensions.new_type((_UUID_OID,), "UUID", psycopg2.extensions.UNICODE)
_UUIDS_AS_TEXT = psycopg2.extensions.new_array_type((_UUID_ARRAY_OID,), "UUID[]", _UUID_AS_TEXT)


def driver_url(url: str) -> str:
    return "postgresql+psycopg2://" + url.partition("://")[2]


def engine_options(connections: int) -> dict[str, Any]:
    return {
        "isolation_level": "AUTOCOMMIT",
        "pool_size": connections,
        "max_overflow": 0,
        "pool_use_lifo": True,
        "hide_parameters": True,
        "use_native_hstore": False,
        "connect_args": {"application_name": "relay", "client_encoding": "utf8"},
    }


class Database:
    def __init__(self, name: str) -> None:
        self._outage = Outage(name)
        self._shares: WeakValueDictionary[tuple[str, Lane], BoundedSemaphore] = (
            WeakValueDictionary()
        )

    def bind(self, engine: Engine, connections: int) -> None:
        self._engine = engine
        # The hub keeps one to itself. Bulk reads get at most half of the others,
        # so that a storm of reconnects leaves room for sends.
        shared = BoundedSemaphore(connections - 1)
        self._half = max(1, (connections - 1) // 2)
        self._lanes: dict[Lane, list[BoundedSemaphore]] = {
            "hub": [BoundedSemaphore(1)],
            "request": [shared],
            "bulk": [BoundedSemaphore(self._half), shared],
        }
        event.listen(engine, "connect", _read_uuids_as_text)
        event.listen(engine, "checkin", _note_idle)
        event.listen(engine, "checkout", _ping_if_idle)

    @contextmanager
    def connect(
        self,
        lane: Lane = "request",
        *,
        turn: BoundedSemaphore | None = None,
        deadline: float | None = DEADLINE_SECONDS,
    ) -> Iterator[Connection]:
        """A connection for single statements. `turn` is waited for before taking one."""
        timeout = gevent.Timeout(deadline)
        try:
            with timeout, ExitStack() as held:
                asked_at = time.monotonic()
                for slot in self._queues(lane, turn):
                    held.enter_context(slot)
                _POOL_WAITS[lane].observe(time.monotonic() - asked_at)
                with self._engine.connect() as connection:
                    yield connection
        except gevent.Timeout as error:
            if error is not timeout:
                raise
            raise self._unavailable(f"no answer within {deadline} s") from None
        except (exc.OperationalError, exc.InterfaceError) as error:
            raise self._unavailable(describe(error)) from error
        except exc.DBAPIError as error:
            if error.connection_invalidated:
                raise self._unavailable(describe(error)) from error
            raise
        self._outage.end()
        gevent.sleep(0)  # or a loop of batches would take its place back ahead of those waiting

    @contextmanager
    def snapshot(self, lane: Lane = "request") -> Iterator[Connection]:
        """A connection on which several reads see one moment."""
        with (
            self.connect(lane) as connection,
            transaction(connection, "ISOLATION LEVEL REPEATABLE READ READ ONLY"),
        ):
            yield connection

    def _queues(self, lane: Lane, turn: BoundedSemaphore | None) -> list[BoundedSemaphore]:
        """A tenant's requests first queue among themselves, so no other waits behind them all."""
        if turn is None and (tenant := on_behalf_of.get()) is not None:
            turn = self._shares.setdefault((tenant, lane), BoundedSemaphore(self._half))
        return self._lanes[lane] if turn is None else [turn, *self._lanes[lane]]

    def _unavailable(self, cause: str) -> Unavailable:
        self._outage.begin(cause)
        return Unavailable(
            "The database is not answering. Try again shortly, with the same Idempotency-Key."
        )


@contextmanager
def transaction(connection: Connection, mode: str = "", *, is_long: bool = False) -> Iterator[None]:
    """A long one must hold no lock that a request waits for."""
    # The server enforces these limits, so a process that freezes cannot keep a tenant's lock.
    idle, statement = ("10min", "10min") if is_long else ("2s", "4s")
    connection.exec_driver_sql(
        f"BEGIN {mode}; SET LOCAL idle_in_transaction_session_timeout = '{idle}';"
        f" SET LOCAL statement_timeout = '{statement}'"
    )
    try:
        yield
    except Exception:
        if not connection.invalidated:
            connection.exec_driver_sql("ROLLBACK")
        raise
    except BaseException:  # timed out or killed: there is no time to talk to the server
        connection.invalidate()
        raise
    connection.exec_driver_sql("COMMIT")


def _read_uuids_as_text(connection: Any, _record: Any) -> None:
    psycopg2.extensions.register_type(_UUID_AS_TEXT, connection)
    psycopg2.extensions.register_type(_UUIDS_AS_TEXT, connection)


def _note_idle(_connection: Any, record: Any) -> None:
    record.info["idle_since"] = time.monotonic()


def _ping_if_idle(connection: Any, record: Any, _proxy: Any) -> None:
    now = time.monotonic()
    if now - record.info.pop("idle_since", now) > _PING_AFTER_IDLE_SECONDS:
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except psycopg2.Error as error:
            raise exc.InvalidatePoolError from error


database = Database("Postgres")

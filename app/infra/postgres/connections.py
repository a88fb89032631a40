"""One connection to Postgres: how it is opened, and what goes ahead of each statement.

Nothing sets session state, so PgBouncer may hand each transaction to a different server connection.
"""

import ipaddress
import math
import socket
import time
from functools import cache
from typing import Any

import gevent
import psycopg2
from gevent.monkey import get_original
from gevent.threadpool import ThreadPool
from psycopg2 import extensions

from . import planning

# Postgres runs the statements of one query string in one transaction, so these last until the
# statement that follows them ends, or until the end of the transaction that it begins.
_SETTINGS = (
    # A write has to see what it waited for, whatever the database's default is.
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
    # Compiling takes 10 ms or more, and is chosen on estimates, for queries that take 0.1 ms.
    "SET LOCAL jit = off;"
    "SET LOCAL timezone = 'UTC';"
)
# Each distinct value would be an entry of its own in pg_stat_statements.
_TIMEOUT_STEP_MS = 100
# For a command that has no deadline, when DATABASE_URL has no connect_timeout.
_CONNECT_SECONDS = 10

_UUID_OID, _UUID_ARRAY_OID = 2950, 2951
_UUID_AS_TEXT = extensions.new_type((_UUID_OID,), "UUID", extensions.UNICODE)
_UUIDS_AS_TEXT = extensions.new_array_type((_UUID_ARRAY_OID,), "UUID[]", _UUID_AS_TEXT)


class PostgresConnection(extensions.connection):
    # When Postgres is to cancel its statement. Hanging up would not: a backend that is waiting
    # for a lock does not notice, and would still be there when its replacement arrived.
    deadline: float | None = None
    has_refused_a_write = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        try:
            super().__init__(*arguments, **options)
        except BaseException:
            self.close()  # or the socket stays open until a garbage collection
            raise
        self.opened_at = self.used_at = time.monotonic()
        self.cursor_factory = _Cursor
        self._timeout_ms: int | None = None

    def read_uuids_as_text(self) -> None:
        extensions.register_type(_UUID_AS_TEXT, self)
        extensions.register_type(_UUIDS_AS_TEXT, self)

    def is_read_only(self) -> bool:
        reported = map(
            self.get_parameter_status, ("default_transaction_read_only", "in_hot_standby")
        )
        return self.has_refused_a_write or "on" in reported

    def preamble(self) -> str:
        status = self.get_transaction_status()
        if status == extensions.TRANSACTION_STATUS_INERROR:
            return ""  # a failed transaction accepts nothing but ROLLBACK
        preamble = ""
        if status == extensions.TRANSACTION_STATUS_IDLE:
            preamble, self._timeout_ms = _SETTINGS + planning.SETTINGS, None
        if self.deadline is not None:
            steps = math.ceil((self.deadline - time.monotonic()) * 1000 / _TIMEOUT_STEP_MS)
            timeout_ms = max(1, steps) * _TIMEOUT_STEP_MS
            if timeout_ms != self._timeout_ms:
                self._timeout_ms = timeout_ms
                preamble += f"SET LOCAL statement_timeout = {timeout_ms};"
        return preamble


class _Cursor(extensions.cursor):
    connection: PostgresConnection

    def execute(self, query: Any, vars: Any = None) -> None:  # noqa: A002 (psycopg2's name)
        super().execute(self.connection.preamble() + planning.hide_tenant(query), vars)


def open_connection(parameters: dict[str, Any]) -> PostgresConnection:
    """Under gevent libpq ignores `connect_timeout`, and looks the host up on the event loop."""
    seconds = float(parameters.get("connect_timeout") or 0) or _CONNECT_SECONDS
    with gevent.Timeout(seconds, psycopg2.OperationalError(f"No connection within {seconds:g} s.")):
        return PostgresConnection(extensions.make_dsn(**parameters | _addresses(parameters)))


def _addresses(parameters: dict[str, Any]) -> dict[str, str]:
    """The host is repeated beside each of its addresses, since TLS verifies the name."""
    host = parameters.get("host")
    if not host or host.startswith(("/", "@")) or "hostaddr" in parameters or _is_address(host):
        return {}
    found = _resolver().apply(_look_up, (host,))
    if isinstance(found, Exception):
        raise psycopg2.OperationalError(f"The host {host} could not be looked up: {found}")
    return {"host": ",".join([host] * len(found)), "hostaddr": ",".join(found)}


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


@cache
def _resolver() -> ThreadPool:
    """Threads of its own, since webhooks' slow host names can fill gevent's shared threads."""
    return ThreadPool(2)


def _look_up(host: str) -> list[str] | Exception:
    """Returns its error, since gevent would print one that is raised in a thread."""
    try:
        answers = get_original("socket", "getaddrinfo")(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        return error
    return [address[0] for *_, address in answers]

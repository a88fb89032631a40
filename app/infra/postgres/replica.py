"""An optional read replica, used only when it has replayed all that the primary has committed."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import gevent
from sqlalchemy import Connection, Engine, exc, text

from ...core.errors import Unavailable
from .database import Database, database, transaction

T = TypeVar("T")

# A healthy replica is a few milliseconds behind a busy primary.
_WAITS_SECONDS = (0, 0.005, 0.01)
_DEADLINE_SECONDS = 0.5  # the primary still needs its own time afterwards
_REST_SECONDS = 2.0

_COMMITTED = text("SELECT pg_current_wal_flush_lsn()::text")
_HAS_REPLAYED = text("SELECT pg_last_wal_replay_lsn() >= CAST(:position AS pg_lsn)")


class Replica:
    def __init__(self) -> None:
        self._database: Database | None = None
        self._resting_until = 0.0

    def bind(self, engine: Engine, connections: int) -> None:
        self._database = Database("The replica", takes_writes=False)
        self._database.bind(engine, connections)

    def read(self, query: Callable[[Connection], T]) -> T:
        """Runs `query` in a snapshot. The answer is the same whichever server gives it.

        If the replica fails in any way, the primary answers.
        """
        if self._database and time.monotonic() >= self._resting_until:
            with database.connect() as connection:
                position = connection.scalar(_COMMITTED)
            with (
                suppress(Unavailable, exc.DBAPIError),
                self._database.connect(deadline=_DEADLINE_SECONDS) as replica,
            ):
                if _catches_up(replica, position):
                    with transaction(replica, "ISOLATION LEVEL REPEATABLE READ READ ONLY"):
                        return query(replica)
            self._resting_until = time.monotonic() + _REST_SECONDS
        with database.snapshot() as connection:
            return query(connection)


def _catches_up(replica: Connection, position: str) -> bool:
    for seconds in _WAITS_SECONDS:
        gevent.sleep(seconds)
        if replica.scalar(_HAS_REPLAYED, {"position": position}):
            return True
    return False


replica = Replica()

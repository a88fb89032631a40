"""What is old enough to leave, and the log's share of it.

Events leave first, and a message only after its events, so a feed is told that its cursor has
expired and never silently skips a message.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

from ..core.names import HIGHEST_ID, LOWEST_ID
from ..core.progress import Progress
from ..infra.database import database
from ..queries import records
from ..queries.records import Entry
from .leases import Lease

_BATCH_SIZE = 5000
# For nobody. It is logged when all other events have to go, since the log is never empty.
_PLACEHOLDER = "log:trimmed"

_FLOOR = text("SELECT floor FROM tenants WHERE id = :tenant")
# The first event that an enabled webhook has still to get, or to get a `message:unread` for.
_FIRST_OWED = text("""
    SELECT least(
        (SELECT id FROM events WHERE tenant_id = :tenant AND id > (
            SELECT cursor FROM webhooks WHERE tenant_id = :tenant AND NOT disabled
            ORDER BY cursor LIMIT 1) ORDER BY id LIMIT 1),
        (SELECT id FROM messages WHERE tenant_id = :tenant AND id > (
            SELECT cursor FROM unread_scans WHERE tenant_id = :tenant) ORDER BY id LIMIT 1))
""")
_EVENTS = text("""
    SELECT id, created_at, type FROM events
    WHERE tenant_id = :tenant AND id > :after ORDER BY id LIMIT :limit
""")
# Edits, deletions and unread notices: each shows its message, and has nothing to say without it.
_LATER_EVENTS = text("""
    SELECT message_id, max(CAST(id AS text) COLLATE "C") FROM events
    WHERE tenant_id = :tenant AND message_id <> id AND message_id BETWEEN :first AND :last
    GROUP BY message_id
""")
_IS_HEAD = text("SELECT relay_head(:tenant) = :through")
_TRIM = text("DELETE FROM events WHERE tenant_id = :tenant AND id > :after AND id <= :through")
_RAISE_FLOOR = text("UPDATE tenants SET floor = :through WHERE id = :tenant")
# A webhook may stay disabled for ever, so it holds nothing back. It is told what it has missed.
_PASS_DISABLED_WEBHOOKS = text("""
    UPDATE webhooks SET cursor = :through, lease = NULL, last_error_at = now(),
        last_error = 'Events expired while it was disabled, and were never delivered.'
    WHERE tenant_id = :tenant AND cursor < :through
""")


class Horizon(NamedTuple):
    cutoff: datetime
    floor: str
    is_held_back: bool  # by a webhook


def days_ago(days: float) -> datetime:
    """By the clock that gave every row its `created_at`."""
    with database.connect() as connection:
        now: datetime = connection.execute(select(func.now())).scalar_one()
    return now - timedelta(days=days)


def survey(tenant_id: str, cutoff: datetime, progress: Progress) -> Horizon:
    """Where `trim_log` would leave the floor."""
    with database.connect("bulk") as connection:
        floor = connection.scalar(_FLOOR, {"tenant": tenant_id})
    while True:
        with database.connect("bulk") as connection:
            old, is_held_back = _old_events(connection, tenant_id, floor, cutoff)
        progress("events", len(old))
        if not old:
            return Horizon(cutoff, floor, is_held_back)
        floor = old[-1]


def trim_log(lease: Lease, cutoff: datetime, progress: Progress) -> Horizon:
    scope = {"tenant": lease.tenant_id}
    while True:
        with lease.changing() as change:
            connection = change.connection
            floor = connection.scalar(_FLOOR, scope)
            old, is_held_back = _old_events(connection, lease.tenant_id, floor, cutoff)
            if old:
                bounds = scope | {"after": floor, "through": old[-1]}
                if connection.scalar(_IS_HEAD, bounds):
                    change.append(_PLACEHOLDER, {})
                for statement in (_TRIM, _RAISE_FLOOR, _PASS_DISABLED_WEBHOOKS):
                    connection.execute(statement, bounds)
        progress("events", len(old))
        if not old:
            return Horizon(cutoff, floor, is_held_back)


def old_messages(tenant_id: str, horizon: Horizon) -> Iterator[list[Entry]]:
    after = LOWEST_ID
    while True:
        with database.connect("bulk") as connection:
            page = records.page(connection, tenant_id, after)
        old = [e for e in page if e.id <= horizon.floor and e.created_at < horizon.cutoff]
        if not old:
            return
        yield old
        after = page[-1].id


def still_logged(tenant_id: str, batch: list[Entry], horizon: Horizon) -> set[str]:
    """Those of these messages that have an event which stays in the log."""
    with database.connect("bulk") as connection:
        newest = _newest_events(connection, tenant_id, batch)
    return {id_ for id_, event_id in newest.items() if event_id > horizon.floor}


def still_owed(connection: Connection, tenant_id: str, batch: list[Entry]) -> set[str]:
    """Those of these messages that have an event which a webhook has still to get."""
    owed = connection.scalar(_FIRST_OWED, {"tenant": tenant_id}) or HIGHEST_ID
    newest = _newest_events(connection, tenant_id, batch)
    return {id_ for id_, event_id in newest.items() if event_id >= owed}


def _newest_events(connection: Connection, tenant_id: str, batch: list[Entry]) -> dict[str, str]:
    span = {"tenant": tenant_id, "first": batch[0].id, "last": batch[-1].id}
    return dict(connection.execute(_LATER_EVENTS, span).all())


def _old_events(
    connection: Connection, tenant_id: str, floor: str, cutoff: datetime
) -> tuple[list[str], bool]:
    """The next that may leave, and whether a webhook keeps the one after them."""
    scope = {"tenant": tenant_id, "after": floor, "limit": _BATCH_SIZE}
    page = connection.execute(_EVENTS, scope).all()
    if [event.type for event in page] == [_PLACEHOLDER]:
        return [], False
    old = [event.id for event in takewhile(lambda event: event.created_at < cutoff, page)]
    owed = connection.scalar(_FIRST_OWED, scope) or HIGHEST_ID
    free = [id_ for id_ in old if id_ < owed]
    return free, len(free) < len(old)

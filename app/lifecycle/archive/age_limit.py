"""Decides what is old enough to archive or delete, and trims the log to match.

Events leave first, and a message only after its events, so a feed is told that its cursor has
expired and never silently skips a message.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

from ...core.names import HIGHEST_ID, LOWEST_ID
from ...infra import turns
from ...infra.postgres.database import database
from ...infra.postgres.planning import among
from ..leases import TenantLease
from ..progress import Progress
from ..records import queries as records
from ..records.queries import Entry

_BATCH_SIZE = 5000
# An event for no reader. It is logged when all others have to go, since the log is never empty.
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
# A message stays for as long as an event shows it: an edit, a deletion or an unread notice.
_STILL_OLD = text("""
    SELECT wanted.id FROM unnest(CAST(:ids AS uuid[])) AS wanted (id), LATERAL (
        SELECT greatest(created_at, edited_at, deleted_at) AS changed_at FROM messages
        WHERE tenant_id = :tenant AND id = wanted.id LIMIT 1) m
    WHERE changed_at < :cutoff AND wanted.id NOT IN (
        SELECT message_id FROM (
            SELECT id, message_id FROM events
            WHERE tenant_id = :tenant AND message_id <> id AND message_id BETWEEN :first AND :last
            ORDER BY message_id OFFSET 0
        ) later WHERE id > :floor)
    ORDER BY wanted.id
""")
_IS_HEAD = text("SELECT relay_head(:tenant) = :through")
_TRIM = text("DELETE FROM events WHERE tenant_id = :tenant AND id > :after AND id <= :through")
_RAISE_FLOOR = text("UPDATE tenants SET floor = :through WHERE id = :tenant")
# A disabled webhook may stay so for ever, so it keeps no events. Its last error says so.
_PASS_DISABLED_WEBHOOKS = text("""
    UPDATE webhooks SET cursor = :through, lease = NULL, last_error_at = now(),
        last_error = 'Events expired while it was disabled, and were never delivered.'
    WHERE tenant_id = :tenant AND cursor < :through
""")


class AgeLimit(NamedTuple):
    cutoff: datetime
    floor: str
    is_held_back: bool  # by a webhook


def days_ago(days: float) -> datetime:
    """The time by Postgres's clock, which gave every row its `created_at`."""
    with database.connect() as connection:
        now: datetime = connection.execute(select(func.now())).scalar_one()
    return now - timedelta(days=days)


def survey(tenant_id: str, cutoff: datetime, progress: Progress) -> AgeLimit:
    """The limit that `trim_log` would reach. Changes nothing."""
    with database.connect("bulk") as connection:
        floor = connection.scalar(_FLOOR, {"tenant": tenant_id})
    while True:
        with database.connect("bulk") as connection:
            old, is_held_back = _old_events(connection, tenant_id, floor, cutoff)
        progress("events", len(old))
        if not old:
            return AgeLimit(cutoff, floor, is_held_back)
        floor = old[-1]


def trim_log(lease: TenantLease, cutoff: datetime, progress: Progress) -> AgeLimit:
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
            return AgeLimit(cutoff, floor, is_held_back)
        turns.end_turn()


def old_messages(tenant_id: str, age_limit: AgeLimit) -> Iterator[list[Entry]]:
    """In batches, some of which may be empty."""
    after = LOWEST_ID
    while True:
        with database.connect("bulk") as connection:
            page = records.page(connection, tenant_id, after)
            sent = [
                e.id for e in page if e.id <= age_limit.floor and e.created_at < age_limit.cutoff
            ]
            old = set(still_old(connection, tenant_id, sent, age_limit))
        if not sent:
            return
        yield [entry for entry in page if entry.id in old]
        after = page[-1].id


def still_old(
    connection: Connection, tenant_id: str, ids: list[str], age_limit: AgeLimit
) -> list[str]:
    """Those of `ids`, which are old messages in order, that have not changed since the cutoff."""
    if not ids:
        return []
    bounds = {
        "first": ids[0],
        "last": ids[-1],
        "cutoff": age_limit.cutoff,
        "floor": age_limit.floor,
    }
    return list(connection.scalars(_STILL_OLD, among(tenant_id, ids) | bounds))


def _old_events(
    connection: Connection, tenant_id: str, floor: str, cutoff: datetime
) -> tuple[list[str], bool]:
    """The next events that may be trimmed, and whether a webhook holds back the one after."""
    scope = {"tenant": tenant_id, "after": floor, "limit": _BATCH_SIZE}
    page = connection.execute(_EVENTS, scope).all()
    if [event.type for event in page] == [_PLACEHOLDER]:
        return [], False
    old = [event.id for event in takewhile(lambda event: event.created_at < cutoff, page)]
    owed = connection.scalar(_FIRST_OWED, scope) or HIGHEST_ID
    free = [id_ for id_ in old if id_ < owed]
    return free, len(free) < len(old)

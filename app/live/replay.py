"""Reading the log: for a hub that has missed something, and for a user who was away."""

from collections.abc import Collection
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Row, text

from ..chat.messages import queries as messages
from ..core.actors import UserActor
from ..infra.postgres.database import database
from ..log.event_types import WEBHOOK_TYPES
from ..log.events import EVERYONE, Appended, Event, encode
from ..log.positions import check_cursor

PAGE_SIZE = 500
_PAGE_BYTES = 1 << 19  # what a reader who stalls during replay keeps in memory

_COLUMNS = """
    e.id, e.type, e.conversation_id, e.to_members, e.to_user, e.joins, e.leaves, e.among, e.data,
    shown.message, shown.root_reply_count
"""
# The LIMIT makes a probe: see docs/internals.md.
_WITH_MESSAGE = """
    LEFT JOIN LATERAL (
        SELECT relay_message_json(m) AS message, CASE WHEN m.reply_to IS NOT NULL
               THEN relay_root_reply_count(m) END AS root_reply_count
        FROM messages m WHERE m.tenant_id = :tenant AND m.id = e.message_id LIMIT 1
    ) shown ON true
"""
_EVERYONES = text(f"""
    SELECT e.created_at, {_COLUMNS} FROM events e {_WITH_MESSAGE}
    WHERE tenant_id = :tenant AND id > :after ORDER BY id LIMIT :limit
""")  # noqa: S608
# A union of index ranges: an OR would read the whole log for a quiet user.
_ONE_USERS = text(f"""
    SELECT {_COLUMNS} FROM (
        (SELECT theirs.id FROM (
            -- The page can come only from the conversations whose next events are the earliest.
            SELECT conversation_id, joined_event_id FROM conversation_members m, LATERAL (
                SELECT id FROM relay_events_after(
                    :tenant, m.conversation_id, :after, m.joined_event_id)
                ORDER BY conversation_id, id LIMIT 1
            ) earliest WHERE tenant_id = :tenant AND user_id = :user
            ORDER BY earliest.id LIMIT :limit
         ) m, LATERAL (
            SELECT id FROM relay_events_after(:tenant, m.conversation_id, :after, m.joined_event_id)
            ORDER BY conversation_id, id LIMIT :limit
         ) theirs)
        UNION ALL
        (SELECT id FROM events WHERE tenant_id = :tenant AND to_user = :user AND id > :after
         ORDER BY id LIMIT :limit)
        UNION ALL
        (SELECT id FROM events WHERE tenant_id = :tenant AND to_user = '{EVERYONE}' AND id > :after
         AND (among IS NULL OR among && ARRAY(
             SELECT conversation_id FROM conversation_members
             WHERE tenant_id = :tenant AND user_id = :user))
         ORDER BY id LIMIT :limit)
        ORDER BY id LIMIT :limit
    ) chosen, LATERAL (
        SELECT * FROM events WHERE tenant_id = :tenant AND id = chosen.id LIMIT 1
    ) e {_WITH_MESSAGE} ORDER BY chosen.id
""")  # noqa: S608
# The page's last row comes too, wanted or not, so that the reader can move past the others.
_BACKENDS = text(f"""
    WITH page AS (
        SELECT *, to_backend AND type = ANY(:types) AND (message_id IS NULL OR (
            SELECT deleted_at FROM conversations  -- its messages remain until they are purged
            WHERE tenant_id = :tenant AND id = events.conversation_id) IS NULL
        ) AS is_wanted FROM events
        WHERE tenant_id = :tenant AND id > :after ORDER BY id LIMIT :limit)
    SELECT {_COLUMNS}, e.created_at, e.is_wanted FROM page e {_WITH_MESSAGE}
    WHERE is_wanted OR id = (SELECT id FROM page ORDER BY id DESC LIMIT 1) ORDER BY id
""")  # noqa: S608
_MEMBERSHIPS = text("""
    SELECT conversation_id, joined_event_id FROM conversation_members
    WHERE tenant_id = :tenant AND user_id = :user
""")


class ReplayPage(NamedTuple):
    events: list[Event]
    cursor: str
    # On the last page only, whose cursor is the head: when the user joined each conversation.
    memberships: dict[str, str] | None


def replay(actor: UserActor, after: str | None) -> ReplayPage:
    """What a user has missed, as one snapshot shows it. Without `after`, nothing."""
    scope = {"tenant": actor.tenant_id, "user": actor.id}
    with database.snapshot("bulk") as connection:
        newest = check_cursor(connection, actor.tenant_id, after)
        rows: list[Row[Any]] = []
        if after not in (None, newest):
            rows = list(
                connection.execute(_ONE_USERS, {**scope, "after": after, "limit": PAGE_SIZE})
            )
        sizes = accumulate(len((row.message or row.data or "").encode()) for row in rows)
        fitting = sum(size <= _PAGE_BYTES for size in sizes)
        rows, is_last = rows[:fitting], fitting == len(rows) < PAGE_SIZE
        memberships: dict[str, str] | None = None
        if is_last:
            memberships = dict(connection.execute(_MEMBERSHIPS, scope).all())
    return ReplayPage([shape(row) for row in rows], newest if is_last else rows[-1].id, memberships)


def next_page(tenant_id: str, after: str) -> Appended:
    """The next page of the whole log."""
    with database.snapshot("hub") as connection:
        check_cursor(connection, tenant_id, after)
        parameters = {"tenant": tenant_id, "after": after, "limit": PAGE_SIZE}
        rows = connection.execute(_EVERYONES, parameters).all()
    return Appended(after, list(map(shape, rows)), rows[0].created_at.timestamp() if rows else 0)


def for_backend(tenant_id: str, after: str, types: Collection[str]) -> list[Row[Any]]:
    """The next page of the log for a webhook: rows for `shape`, marked `is_wanted`."""
    parameters = {"tenant": tenant_id, "after": after, "types": list(types), "limit": 100}
    with database.connect("bulk") as connection:
        return list(connection.execute(_BACKENDS, parameters))


def shape(row: Row[Any]) -> Event:
    if row.type not in WEBHOOK_TYPES:  # perhaps a newer release's, which alone knows how to show it
        data = msgspec.Raw()
    elif row.message:
        data = encode(messages.decode_for_event(row.message, row.root_reply_count))
    else:
        data = encode(msgspec.json.decode(row.data)) if row.data else msgspec.Raw()
    return Event(
        row.id,
        row.type,
        data,
        row.conversation_id,
        row.to_members,
        row.to_user,
        row.joins or (),
        row.leaves or (),
        row.among,
    )

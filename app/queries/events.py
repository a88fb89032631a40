"""Reading the log: for a hub that has missed something, and for a user who was away."""

from collections.abc import Collection
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, text

from ..core.actors import OperatorActor, UserActor
from ..core.errors import CursorExpired, InvalidCursor
from ..core.events import EVERYONE, Appended, Event, encode
from ..core.inbox_marks import MARKED_TENANTS, InboxMarks
from ..core.names import OPERATOR_PREFIX
from ..core.webhooks import WEBHOOK_TYPES
from ..infra.database import database
from . import messages, tenants

PAGE_SIZE = 500
_PAGE_BYTES = 1 << 19  # what a reader who stalls during replay keeps in memory

_COLUMNS = """
    e.id, e.type, e.conversation_id, e.to_members, e.to_user, e.joins, e.leaves, e.among, e.data,
    shown.message, shown.root_reply_count
"""
# The LIMIT keeps it a probe for each event, whatever the planner believes.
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
_PLACE = text("""
    SELECT relay_head(id) AS head, floor, floor = :after OR EXISTS (
        SELECT FROM events WHERE tenant_id = :tenant AND id = :after) AS is_known
    FROM tenants WHERE id = :tenant AND deleted_at IS NULL
""")
_MEMBERSHIPS = text("""
    SELECT conversation_id, joined_event_id FROM conversation_members
    WHERE tenant_id = :tenant AND user_id = :user
""")
_HEADS = text("""
    SELECT id, relay_head(id) AS head FROM tenants
    WHERE id = ANY(CAST(:tenants AS uuid[])) AND deleted_at IS NULL
""")
_OPERATOR_MARKS = text("""
    SELECT t.slug, newest.id FROM users u
    JOIN tenants t ON t.id = u.tenant_id AND t.deleted_at IS NULL AND NOT t.disabled,
    LATERAL (
        (SELECT theirs.id FROM conversation_members m, LATERAL (
            SELECT id FROM relay_events_after(t.id, m.conversation_id, t.floor, m.joined_event_id)
            ORDER BY conversation_id DESC, id DESC LIMIT 1
         ) theirs WHERE m.tenant_id = t.id AND m.user_id = u.id)
        UNION ALL
        (SELECT id FROM events WHERE tenant_id = t.id AND to_user = u.id ORDER BY id DESC LIMIT 1)
        ORDER BY id DESC LIMIT 1
    ) newest
    WHERE u.kind = 'operator' AND u.external_id = :operator
    ORDER BY newest.id DESC LIMIT :limit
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


def following(tenant_id: str, after: str) -> Appended:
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


def check_cursor(connection: Connection, tenant_id: str, after: str | None) -> str:
    """Returns the head, if the log can be followed to it from `after`."""
    place = connection.execute(_PLACE, {"tenant": tenant_id, "after": after}).first()
    if place is None:
        raise tenants.gone()
    if after is not None and after < place.floor:
        raise CursorExpired(
            "The events after this cursor are no longer kept. Reload the inbox and go on from "
            "its eventCursor."
        )
    if after is not None and not place.is_known:
        raise InvalidCursor(
            "This cursor is not in this tenant's log. Reload the inbox and go on from its "
            "eventCursor."
        )
    return str(place.head)


def head(connection: Connection, tenant_id: str) -> str:
    return check_cursor(connection, tenant_id, None)


def heads(tenant_ids: Collection[str]) -> dict[str, str]:
    """Leaves out the tenants that are deleted."""
    with database.connect("hub") as connection:
        return dict(connection.execute(_HEADS, {"tenants": list(tenant_ids)}).all())


def operator_marks(connection: Connection, actor: OperatorActor) -> InboxMarks:
    parameters = {"operator": OPERATOR_PREFIX + actor.operator_id, "limit": MARKED_TENANTS}
    return dict(connection.execute(_OPERATOR_MARKS, parameters).all())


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

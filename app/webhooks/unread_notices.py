"""`message:unread`. A cursor trails each tenant's messages by its set time, so a send does
nothing for it, and moves in the transaction that logs the notices, so each is logged once.
"""

from itertools import accumulate

from sqlalchemy import delete, func, or_, select, text, update
from sqlalchemy.dialects.postgresql import insert

from ..infra.postgres.database import database
from ..log.changes import Change, changing, new_id
from ..log.event_types import UNREAD
from ..log.events import Event, encode
from ..models.webhooks import UnreadScanRow, WebhookRow

_BATCH_SIZE = 500
# A message may mention a thousand people, and the tenant's sends wait while a batch is logged.
_MOST_MENTIONS = 2000

_DUE_TENANTS = text("""
    SELECT t.id FROM unread_scans s
    JOIN tenants t ON t.id = s.tenant_id AND t.deleted_at IS NULL AND NOT t.disabled
    WHERE (SELECT created_at FROM messages WHERE tenant_id = t.id AND id > s.cursor
           ORDER BY id LIMIT 1) <= now() - t.unread_after_seconds * interval '1 second'
""")
_DUE_MESSAGES = text("""
    SELECT m.id, coalesce(cardinality(m.mentions), 0) AS mention_count
    FROM unread_scans s JOIN tenants t ON t.id = s.tenant_id,
    LATERAL (
        SELECT id, created_at, mentions FROM messages
        WHERE tenant_id = :tenant AND id > s.cursor ORDER BY id LIMIT :limit
    ) m
    WHERE s.tenant_id = :tenant
      AND m.created_at <= now() - t.unread_after_seconds * interval '1 second'
    ORDER BY m.id
""")
# A direct message is for the other person, and any other for those whom it mentions.
_UNREAD = text("""
    SELECT m.id, m.conversation_id, recipient.id AS recipient FROM messages m
    JOIN conversations c ON c.tenant_id = :tenant AND c.id = m.conversation_id,
    unnest(CASE c.kind WHEN 'direct' THEN ARRAY[c.low_user_id, c.high_user_id] ELSE m.mentions END)
        WITH ORDINALITY AS recipient (id, place)
    WHERE m.tenant_id = :tenant AND m.id = ANY(CAST(:messages AS uuid[]))
      AND m.deleted_at IS NULL AND recipient.id <> m.sender_id
      AND m.id > (SELECT greatest(last_read_message_id, joined_event_id) FROM conversation_members
                  WHERE tenant_id = :tenant AND conversation_id = c.id AND user_id = recipient.id)
    ORDER BY m.id, recipient.place
""")
# Addressed to nobody, so it reaches no feed.
_LOG_NOTICES = text("""
    SELECT relay_append(
        :tenant, id, :type, conversation_id, message => message_id,
        data => CAST(
            json_build_object('recipientId', relay_external_id(:tenant, recipient)) AS text)
    ) FROM ROWS FROM (
        relay_next_ids(relay_head(:tenant), :candidate, :count),
        unnest(CAST(:messages AS uuid[])),
        unnest(CAST(:conversations AS uuid[])),
        unnest(CAST(:recipients AS uuid[]))
    ) AS notice (id, message_id, conversation_id, recipient)
""")


def follow_webhooks(change: Change) -> None:
    """A tenant's messages are checked from when a webhook wants the notices until none does."""
    wanting = select(WebhookRow.id).where(
        WebhookRow.tenant_id == change.tenant_id,
        or_(WebhookRow.types.is_(None), WebhookRow.types.contains([UNREAD])),
    )
    if change.connection.execute(wanting).first():
        change.connection.execute(
            insert(UnreadScanRow)
            .values(tenant_id=change.tenant_id, cursor=func.relay_head(change.tenant_id))
            .on_conflict_do_nothing()
        )
    else:
        change.connection.execute(delete(UnreadScanRow).filter_by(tenant_id=change.tenant_id))


def due_tenants() -> list[str]:
    with database.connect("bulk") as connection:
        return list(connection.scalars(_DUE_TENANTS))


def log_batch(tenant_id: str) -> bool:
    """Returns whether more may be due."""
    with changing(tenant_id) as change:
        connection = change.connection
        due = connection.execute(_DUE_MESSAGES, {"tenant": tenant_id, "limit": _BATCH_SIZE}).all()
        totals_before = accumulate((message.mention_count for message in due), initial=0)
        batch = [
            message.id
            for message, total in zip(due, totals_before, strict=False)
            if total < _MOST_MENTIONS
        ]
        if batch:
            scan = update(UnreadScanRow).filter_by(tenant_id=tenant_id)
            connection.execute(scan.values(cursor=batch[-1]))
            _log_notices(change, batch)
    return len(due) == _BATCH_SIZE or len(batch) < len(due)


def _log_notices(change: Change, message_ids: list[str]) -> None:
    scope = {"tenant": change.tenant_id}
    unread = change.connection.execute(_UNREAD, {**scope, "messages": message_ids}).all()
    if not unread:
        return
    logged = change.connection.scalars(
        _LOG_NOTICES,
        {
            **scope,
            "type": UNREAD,
            "candidate": new_id(),
            "count": len(unread),
            "messages": [row.id for row in unread],
            "conversations": [row.conversation_id for row in unread],
            "recipients": [row.recipient for row in unread],
        },
    )
    change.events += [Event(id_, UNREAD, encode({})) for id_ in sorted(logged)]

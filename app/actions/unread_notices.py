"""`message:unread`. A cursor trails each tenant's messages by its set time, so a send does
nothing for it, and moves in the transaction that logs the notices, so each is logged once.
"""

from sqlalchemy import delete, func, or_, select, text, update
from sqlalchemy.dialects.postgresql import insert

from ..core.events import Event, encode
from ..core.webhooks import UNREAD
from ..infra.database import database
from ..models.webhooks import UnreadScanRow, WebhookRow
from .log import Change, changing, new_id

_BATCH_SIZE = 500

_DUE_TENANTS = text("""
    SELECT t.id FROM unread_scans s
    JOIN tenants t ON t.id = s.tenant_id AND t.deleted_at IS NULL AND NOT t.disabled
    WHERE (SELECT created_at FROM messages WHERE tenant_id = t.id AND id > s.cursor
           ORDER BY id LIMIT 1) <= now() - t.unread_after_seconds * interval '1 second'
""")
_DUE_MESSAGES = text("""
    SELECT m.id, m.read_at IS NULL AND c.low_user_id IS NOT NULL AS is_unread
    FROM unread_scans s JOIN tenants t ON t.id = s.tenant_id,
    LATERAL (
        SELECT id, conversation_id, created_at, read_at FROM messages
        WHERE tenant_id = :tenant AND id > s.cursor ORDER BY id LIMIT :limit
    ) m
    JOIN conversations c ON c.tenant_id = :tenant AND c.id = m.conversation_id
    WHERE s.tenant_id = :tenant
      AND m.created_at <= now() - t.unread_after_seconds * interval '1 second'
    ORDER BY m.id
""")
# Addressed to nobody, so it reaches no feed.
_LOG_NOTICES = text("""
    INSERT INTO events (tenant_id, id, type, conversation_id, message_id, data)
    SELECT :tenant, notice.id, :type, c.id, m.id, json_build_object('recipientId', relay_user_id(
        :tenant, CASE m.sender_id WHEN c.low_user_id THEN c.high_user_id ELSE c.low_user_id END))
    FROM ROWS FROM (
        relay_next_ids(relay_head(:tenant), :candidate, :count), unnest(CAST(:messages AS uuid[]))
    ) AS notice (id, message_id)
    JOIN messages m ON m.tenant_id = :tenant AND m.id = notice.message_id
    JOIN conversations c ON c.tenant_id = :tenant AND c.id = m.conversation_id
    RETURNING id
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
        if due:
            scan = update(UnreadScanRow).filter_by(tenant_id=tenant_id)
            connection.execute(scan.values(cursor=due[-1].id))
        if unread := [message.id for message in due if message.is_unread]:
            parameters = {"tenant": tenant_id, "type": UNREAD, "candidate": new_id()}
            logged = connection.scalars(
                _LOG_NOTICES, {**parameters, "count": len(unread), "messages": unread}
            )
            change.events += [Event(id_, UNREAD, encode({})) for id_ in sorted(logged)]
    return len(due) == _BATCH_SIZE

"""History. A page is a range of the history index, so every page costs the same."""

import msgspec
from sqlalchemy import Connection, TextClause, text

from ..core.actors import TenantActor
from ..core.cursors import cut_page, parse_id_cursor
from ..core.errors import InvalidPayload, NotFound
from ..core.messages import HistoryQuery, Message, MessagePage
from ..core.names import ConversationRef, as_uuid, quoted
from ..infra.database import database
from ..infra.replica import replica
from . import conversations

decode = msgspec.json.Decoder(Message).decode


def _range(direction: str) -> TextClause:
    # The join hides the conversation's id from the planner, whose statistics would mislead it.
    return text(f"""
        SELECT relay_message_json(m) FROM conversations c, LATERAL (
            SELECT * FROM relay_messages_between(:tenant, c.id, :low, :high)
            ORDER BY conversation_id {direction}, id {direction} LIMIT :limit
        ) m
        WHERE c.tenant_id = :tenant AND c.id = :conversation ORDER BY m.id {direction}
    """)  # noqa: S608


_OLDEST_FIRST, _NEWEST_FIRST = _range("ASC"), _range("DESC")
_MESSAGE = text(
    "SELECT relay_message_json(m) FROM messages m WHERE tenant_id = :tenant AND id = :id"
)


def history(actor: TenantActor, ref: ConversationRef, query: HistoryQuery) -> MessagePage:
    if sum(map(bool, (query.before, query.after, query.around))) > 1:
        raise InvalidPayload("Give only one of `before`, `after` and `around`.")
    if query.before:
        return replica.read(lambda connection: _page(connection, actor, ref, query))
    with database.snapshot() as connection:
        return _page(connection, actor, ref, query)


def _page(
    connection: Connection, actor: TenantActor, ref: ConversationRef, query: HistoryQuery
) -> MessagePage:
    before, after, around = (
        parse_id_cursor(cursor) if cursor else None
        for cursor in (query.before, query.after, query.around)
    )
    conversation_id = conversations.enter(connection, actor, ref).id

    def read(statement: TextClause, low: str | None, high: str | None) -> list[Message]:
        bounds = {"low": low, "high": high, "limit": query.size + 1}
        scope = {"tenant": actor.tenant_id, "conversation": conversation_id}
        return [decode(found) for found in connection.scalars(statement, scope | bounds)]

    if around:
        middle = find(connection, actor.tenant_id, around)
        if middle is None or middle.conversation_id != conversation_id:
            raise not_found(around)
        older, newer = read(_NEWEST_FIRST, None, around), read(_OLDEST_FIRST, around, None)
        return _centre(older, middle, newer, query.size)
    if after:
        messages, last = cut_page(read(_OLDEST_FIRST, after, None), query.size)
    else:
        messages, last = cut_page(read(_NEWEST_FIRST, None, before), query.size)
        messages.reverse()
    return MessagePage(messages=messages, next_cursor=last.id if last else None)


def find(connection: Connection, tenant_id: str, message_id: str) -> Message | None:
    found = connection.scalar(_MESSAGE, {"tenant": tenant_id, "id": as_uuid(message_id)})
    return decode(found) if found else None


def get(actor: TenantActor, message_id: str) -> Message:
    with database.snapshot() as connection:
        message = find(connection, actor.tenant_id, message_id)
        if message is None:
            raise not_found(message_id)
        conversations.enter(connection, actor, ConversationRef("id", message.conversation_id))
    return message


def not_found(message_id: str) -> NotFound:
    return NotFound(f"There is no message {quoted(message_id)} here. Check its id.")


def _centre(older: list[Message], middle: Message, newer: list[Message], size: int) -> MessagePage:
    """Half a page on each side. Near either end, the other side fills the rest."""
    newer_count = min(len(newer), max((size - 1) // 2, size - 1 - len(older)))
    older_count = min(len(older), size - 1 - newer_count)
    messages = [*reversed(older[:older_count]), middle, *newer[:newer_count]]
    return MessagePage(
        messages=messages,
        next_cursor=messages[0].id if len(older) > older_count else None,
        newer_cursor=messages[-1].id if len(newer) > newer_count else None,
    )

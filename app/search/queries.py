"""Search. The word index knows no order, so asking it for a common word means fetching every use.

So a search first reads the tenant's newest entries in order, for as long as that pays. What is
too rare to fill a page that way is rare enough to fetch from the index and sort.
"""

from typing import Any

import msgspec
from sqlalchemy import Connection, text

from ..chat.conversations import queries as conversations
from ..chat.reactions import queries as reactions
from ..core.actors import TenantActor, UserActor
from ..core.cursors import cut_page, parse_id_cursor
from ..core.names import HIGHEST_ID, LOWEST_ID, check_external_id, parse_conversation_ref
from ..infra.callers import on_behalf_of
from ..infra.event_loop import computing
from ..infra.fair_queue import FairQueue
from ..infra.postgres.database import DEADLINE_SECONDS, database
from . import shapes
from .shapes import FoundMessage, SearchPage, SearchQuery

# Reading this many in order costs about as much as fetching a thousand from all over the table.
STRETCH = 5000
# Reading goes on if it is on course to fill the page within this many stretches. A phrase gets
# more, since the index gives every message that has its words in any order.
_MOST_STRETCHES, _MOST_STRETCHES_FOR_A_PHRASE = 3, 10

# A search holds its page in memory while it waits to mark each message.
_MOST_UNDER_WAY, _MOST_OF_A_CALLER = 50, 2
# The costliest text takes 15 microseconds a character.
_CHARACTERS_IN_A_TURN = 2000

_under_way = FairQueue(_MOST_UNDER_WAY)
_decode = msgspec.json.Decoder(FoundMessage).decode

_MEMBERSHIPS = text("""
    SELECT CAST(coalesce(array_agg(conversation_id), '{}') AS text) FROM conversation_members
    WHERE tenant_id = :tenant AND user_id = :user
""")
_DELETED = text("""
    SELECT CAST(coalesce(array_agg(id), '{}') AS text) FROM conversations
    WHERE tenant_id = :tenant AND deleted_at IS NOT NULL
""")
_SENDER = text("SELECT id FROM users WHERE tenant_id = :tenant AND external_id = :sender")
_END_OF_STRETCH = text("""
    SELECT id FROM search_entries WHERE tenant_id = :tenant AND id < :before
    ORDER BY id DESC OFFSET :stretch - 1 LIMIT 1
""")
# The values are known when it is planned, so Postgres drops the half that does not apply.
_IS_WANTED = """
    (:within IS NULL OR conversation_id = ANY(CAST(:within AS uuid[])))
    AND conversation_id <> ALL(CAST(:outside AS uuid[])) AND words @@ CAST(:words AS tsquery)
"""
# In these two statements, OFFSET 0 keeps the planner from using the other one's plan.
_READ_IN_ORDER = text(f"""
    SELECT id FROM (
        SELECT * FROM search_entries WHERE tenant_id = :tenant AND id < :before AND id >= :end
        ORDER BY id DESC OFFSET 0
    ) stretch
    WHERE {_IS_WANTED} ORDER BY id DESC LIMIT :limit
""")  # noqa: S608
_LOOK_UP = text(f"""
    SELECT id FROM (
        SELECT id FROM search_entries WHERE tenant_id = :tenant AND {_IS_WANTED} OFFSET 0
    ) found
    WHERE id < :before ORDER BY id DESC LIMIT :limit
""")  # noqa: S608
_MESSAGES = text("""
    SELECT relay_message_json(m) FROM unnest(CAST(:ids AS uuid[])) AS found (id), LATERAL (
        SELECT * FROM messages WHERE tenant_id = :tenant AND id = found.id LIMIT 1
    ) m ORDER BY found.id DESC
""")


def find(actor: TenantActor, query: SearchQuery) -> SearchPage:
    with _under_way.turn(on_behalf_of.get().id, DEADLINE_SECONDS, _MOST_OF_A_CALLER):
        return _find(actor, query)


def _find(actor: TenantActor, query: SearchQuery) -> SearchPage:
    phrases = shapes.parse(query.q)
    before = parse_id_cursor(query.before) if query.before else HIGHEST_ID
    with database.snapshot("bulk") as connection:
        scope = _scope(connection, actor, query.conversation)
        sender = None
        if query.sender:
            sender = connection.scalar(_SENDER, scope | {"sender": check_external_id(query.sender)})
        # An unknown sender is not an error, which would tell who exists in a closed directory.
        if not phrases or (query.sender and not sender):
            return SearchPage(messages=[], next_cursor=None)
        scope["words"] = shapes.as_tsquery(phrases, sender)
        has_phrase = any(len(phrase.words) > 1 for phrase in phrases)
        most = _MOST_STRETCHES_FOR_A_PHRASE if has_phrase else _MOST_STRETCHES
        ids, last = cut_page(_newest(connection, scope, before, query.size + 1, most), query.size)
        messages = [*map(_decode, connection.scalars(_MESSAGES, scope | {"ids": ids}))]
        reactions.add_own(connection, actor, messages)
    # An erased user's messages stay in the index until they are scrubbed.
    messages = [message for message in messages if not message.deleted_at]
    _mark_matches(messages, phrases)
    return SearchPage(messages=messages, next_cursor=last)


def _mark_matches(messages: list[FoundMessage], phrases: list[shapes.Phrase]) -> None:
    unmarked = messages.copy()
    while unmarked:
        with computing():
            characters = 0
            while unmarked and characters < _CHARACTERS_IN_A_TURN:
                message = unmarked.pop()
                message.matches = shapes.matches(message.body or "", phrases)
                characters += len(message.body or "")


def _scope(connection: Connection, actor: TenantActor, conversation: str | None) -> dict[str, Any]:
    scope: dict[str, Any] = {"tenant": actor.tenant_id, "within": None, "outside": []}
    if conversation:
        ref = parse_conversation_ref(conversation)
        scope["within"] = [conversations.enter(connection, actor, ref).id]
    elif isinstance(actor, UserActor):
        scope["within"] = connection.scalar(_MEMBERSHIPS, scope | {"user": actor.id})
    else:
        scope["outside"] = connection.scalar(_DELETED, scope)
    return scope


def _newest(
    connection: Connection, scope: dict[str, Any], before: str, count: int, most_stretches: int
) -> list[str]:
    ids: list[str] = []
    for stretches in range(1, most_stretches + 1):
        bounds = scope | {"before": before, "limit": count - len(ids), "stretch": STRETCH}
        end = connection.scalar(_END_OF_STRETCH, bounds)
        ids += connection.scalars(_READ_IN_ORDER, bounds | {"end": end or LOWEST_ID})
        if end is None or len(ids) == count:
            return ids
        before = end
        if len(ids) / stretches * most_stretches < count:
            break
    bounds = scope | {"before": before, "limit": count - len(ids)}
    return [*ids, *connection.scalars(_LOOK_UP, bounds)]

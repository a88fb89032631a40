from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from ...core.actors import UserActor
from ...core.errors import AccessEnded
from ...core.names import ConversationRef, ExternalId, UserId
from ...log.batches import Batches
from ...log.events import Event, encode
from ..conversations.shapes import not_joined
from ..messages import queries as messages
from ..messages.shapes import parse_message_id
from .shapes import ReadMark


class _Mark(msgspec.Struct):
    reader: UserId
    credential: str | None
    external_id: ExternalId
    ref_kind: str
    ref: str
    message_id: str


class _Outcome(NamedTuple):
    status: Literal["moved", "unmoved", "ended", "not_found", "not_joined", "no_such_message"]
    event_id: str
    conversation_id: str | None
    message_id: str | None
    is_told_to_members: bool | None
    unread_count: int | None


def mark_read(actor: UserActor, ref: ConversationRef, message_id: str) -> ReadMark:
    """Moves the caller's mark forward, never back, and returns where it now is."""
    id_ = parse_message_id(message_id)
    item = _Mark(actor.id, actor.grant.credential_id, actor.external_id, *ref, id_)
    status, mark = _marks.submit(actor.tenant_id, item)
    while status == "moved" and mark and mark.message_id < id_:
        status, mark = _marks.submit(actor.tenant_id, item)
    if status == "ended":
        raise AccessEnded
    if status == "not_joined":
        raise not_joined(ref)
    if status == "no_such_message":
        raise messages.not_found(id_)
    if mark is None:
        raise ref.not_found()
    return mark


def _settle(
    item: _Mark, outcome: _Outcome, _at: datetime
) -> tuple[tuple[str, ReadMark | None], Event | None]:
    status, event_id, conversation_id, message_id, is_told_to_members, unread_count = outcome
    if conversation_id is None or message_id is None:
        return (status, None), None
    mark = ReadMark(conversation_id, item.external_id, message_id, unread_count or 0)
    if status != "moved":
        return (status, mark), None
    to_user = None if is_told_to_members else item.reader
    event = Event(event_id, "read:updated", encode(mark), conversation_id, not to_user, to_user)
    return (status, mark), event


_marks = Batches("relay_mark_read", _Outcome, _settle)

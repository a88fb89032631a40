from datetime import datetime

import msgspec

from ...core.actors import UserActor
from ...core.names import ConversationRef, ExternalId, UserId
from ...log.batches import Batches
from ...log.events import Event, encode
from .. import gate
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


class _Outcome(msgspec.Struct):
    """From `relay_mark_read`: a refusal, or where the mark now is."""

    refusal: str | None = None
    conversation_id: str = ""
    message_id: str = ""
    unread_count: int = 0
    # Only if it moved.
    event_id: str | None = None
    is_told_to_members: bool | None = None


def mark_read(actor: UserActor, ref: ConversationRef, message_id: str) -> ReadMark:
    """Moves the caller's mark forward, never back, and returns where it now is."""
    id_ = parse_message_id(message_id)
    item = _Mark(actor.id, actor.grant.credential_id, actor.external_id, *ref, id_)
    outcome = _marks.submit(actor.tenant_id, item)
    while outcome.event_id and outcome.message_id < id_:
        outcome = _marks.submit(actor.tenant_id, item)
    if outcome.refusal == "no_such_message":
        raise messages.not_found(id_)
    if outcome.refusal:
        raise gate.error(outcome.refusal, actor, ref)
    return _shape(item, outcome)


def _shape(item: _Mark, outcome: _Outcome) -> ReadMark:
    return ReadMark(
        outcome.conversation_id, item.external_id, outcome.message_id, outcome.unread_count
    )


def _settle(item: _Mark, outcome: _Outcome, _at: datetime) -> tuple[_Outcome, Event | None]:
    if outcome.event_id is None:
        return outcome, None
    to_user = None if outcome.is_told_to_members else item.reader
    data = encode(_shape(item, outcome))
    return outcome, Event(
        outcome.event_id, "read:updated", data, outcome.conversation_id, not to_user, to_user
    )


_marks = Batches("mark_read", _Outcome, _settle)

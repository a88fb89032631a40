"""Sending: persist, publish, acknowledge."""

import hashlib
import secrets
import time
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from ..core.actors import UserActor
from ..core.conversations import not_joined
from ..core.errors import IdempotencyConflict, Unauthorized
from ..core.events import Event, encode
from ..core.messages import Draft, Message, check_body, check_key
from ..core.names import ConversationRef, quoted
from ..core.shapes import Created
from ..infra.database import database
from ..infra.metrics import SEND_SECONDS
from ..queries import messages
from . import conversations
from .batches import Batches


class _Send(msgspec.Struct, gc=False):
    sender: str
    sender_id: str
    ref_kind: str
    ref: str
    client_id: str
    request_hash: str
    body: str


class _Outcome(NamedTuple):
    status: Literal["stored", "repeated", "conflict", "disabled", "not_found", "not_joined"]
    id: str
    conversation_id: str | None


def send(actor: UserActor, ref: ConversationRef, draft: Draft) -> Created[Message]:
    body = check_body(draft.body)
    key = secrets.token_hex(16) if draft.client_id is None else check_key(draft.client_id)
    request_hash = "\\x" + hashlib.blake2b(body.encode(), digest_size=16).hexdigest()
    item = _Send(actor.id, actor.user_id, ref.kind, ref.value, key, request_hash, body)

    started_at = time.monotonic()
    outcome, message = _sends.submit(actor.tenant_id, item)
    if outcome.status == "not_found" and ref.kind == "peer":
        conversations.open_direct(actor, ref.value)
        outcome, message = _sends.submit(actor.tenant_id, item)
    if message:
        SEND_SECONDS.observe(time.monotonic() - started_at)
        return Created(message)

    match outcome.status:
        case "repeated":
            with database.connect() as connection:
                if earlier := messages.find(connection, actor.tenant_id, outcome.id):
                    return Created(earlier, is_new=False)
        case "conflict":
            raise IdempotencyConflict(
                f"The key {quoted(key)} was used for a different message. Use a new key for each."
            )
        case "disabled":
            raise Unauthorized("The user is disabled.")
        case "not_joined":
            raise not_joined(ref)
    raise ref.not_found()


def _settle(
    item: _Send, outcome: _Outcome, at: datetime
) -> tuple[tuple[_Outcome, Message | None], Event | None]:
    if outcome.status != "stored" or outcome.conversation_id is None:
        return (outcome, None), None
    message = Message(
        id=outcome.id,
        client_id=item.client_id,
        conversation_id=outcome.conversation_id,
        sender_id=item.sender_id,
        body=item.body,
        created_at=at,
    )
    event = Event(message.id, "message:new", encode(message), message.conversation_id, True)
    return (outcome, message), event


_sends = Batches("relay_send", _Outcome, _settle)

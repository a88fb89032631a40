"""Sending: persist, publish, acknowledge."""

import hashlib
import secrets
import time
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from ...core.actors import UserActor
from ...core.errors import AccessEnded, IdempotencyConflict, Refusal
from ...core.metadata import pack_metadata
from ...core.names import ConversationRef, ExternalId, UserId, quoted
from ...core.shapes import Created
from ...infra.event_loop import computing
from ...infra.metrics import SEND_SECONDS
from ...log.batches import Batches
from ...log.changes import changing
from ...log.events import Event, encode
from ..conversations import actions as conversations
from ..conversations.shapes import not_joined
from ..files import shapes as attachments
from . import mentions, queries
from .shapes import Draft, Message, check_body, check_idempotency_key, parse_message_id

# Finding the mentions in one this short takes well under a millisecond, whatever it says.
_SHORT_BODY_CHARACTERS = 300


class _Send(msgspec.Struct, gc=False, omit_defaults=True):
    sender: UserId
    credential: str | None
    sender_external_id: ExternalId
    ref_kind: str
    ref: str
    client_id: str
    request_hash: str
    body: str
    reply_to: str | None = None
    mentions: list[list[str]] | None = None
    metadata: str | None = None
    attachment_ids: list[str] | None = None


class _Outcome(NamedTuple):
    status: Literal[
        "stored",
        "repeated",
        "conflict",
        "ended",
        "not_found",
        "not_joined",
        "no_parent",
        "deleted_parent",
        "not_attachable",
    ]
    id: str
    conversation_id: str | None
    # Only for a message that is more than plain text.
    message: str | None = None
    root_reply_count: int | None = None


def send(actor: UserActor, ref: ConversationRef, draft: Draft) -> Created[Message]:
    item = _prepare(actor, ref, draft)
    started_at = time.monotonic()
    outcome, message = _sends.submit(actor.tenant_id, item)
    # A conversation that is not there yet has nothing to reply to.
    if outcome.status == "not_found" and ref.kind == "peer" and item.reply_to is None:
        outcome, message = _send_first(actor, ref, item)
    if message:
        SEND_SECONDS.observe(time.monotonic() - started_at)
        return Created(message)
    if outcome.status == "repeated" and (earlier := queries.for_retry(actor, outcome.id)):
        return Created(earlier, is_new=False)
    raise _refusal(item, outcome, ref)


def _send_first(
    actor: UserActor, ref: ConversationRef, item: _Send
) -> tuple[_Outcome, Message | None]:
    """One commit with the conversation's, so that a refused send leaves nothing behind."""
    with changing(actor.tenant_id) as change:
        conversations.start_direct(change, actor, ref.peer)
        outcome, message = _sends.write_within(change, item)
        if outcome.status not in ("stored", "repeated"):
            raise _refusal(item, outcome, ref)
    return outcome, message


def possible_mentions(body: str) -> list[list[str]] | None:
    with computing(is_long=len(body) > _SHORT_BODY_CHARACTERS and "@" in body):
        return mentions.candidates(body)


def _refusal(item: _Send, outcome: _Outcome, ref: ConversationRef) -> Refusal:
    match outcome.status:
        case "conflict":
            return IdempotencyConflict(
                f"The key {quoted(item.client_id)} was used for a different message. "
                "Use a new key for each."
            )
        case "ended":
            return AccessEnded()
        case "not_joined":
            return not_joined(ref)
        case "no_parent" if item.reply_to:
            return queries.not_found(item.reply_to)
        case "deleted_parent" if item.reply_to:
            return queries.deleted(item.reply_to)
        case "not_attachable":
            return attachments.not_attachable()
    return ref.not_found()


def _prepare(actor: UserActor, ref: ConversationRef, draft: Draft) -> _Send:
    files = attachments.check_ids(draft.attachment_ids) if draft.attachment_ids else None
    body = check_body(draft.body, has_files=files is not None)
    reply_to = None if draft.reply_to is None else parse_message_id(draft.reply_to)
    metadata = pack_metadata(draft.metadata)
    request = body.encode()
    if reply_to or metadata or files:  # no body holds NUL, so this is never another request's body
        request += b"\0" + msgspec.json.encode((reply_to, draft.metadata, files), order="sorted")
    return _Send(
        sender=actor.id,
        credential=actor.grant.credential_id,
        sender_external_id=actor.external_id,
        ref_kind=ref.kind,
        ref=ref.value,
        client_id=secrets.token_hex(16)
        if draft.client_id is None
        else check_idempotency_key(draft.client_id),
        request_hash="\\x" + hashlib.blake2b(request, digest_size=16).hexdigest(),
        body=body,
        reply_to=reply_to,
        mentions=possible_mentions(body),
        metadata=metadata,
        attachment_ids=files,
    )


def _settle(
    item: _Send, outcome: _Outcome, at: datetime
) -> tuple[tuple[_Outcome, Message | None], Event | None]:
    if outcome.status != "stored" or outcome.conversation_id is None:
        return (outcome, None), None
    if outcome.message:
        message = queries.decode(outcome.message)
        shared = msgspec.structs.replace(message, root_reply_count=outcome.root_reply_count)
    else:
        message = shared = Message(
            id=outcome.id,
            client_id=item.client_id,
            conversation_id=outcome.conversation_id,
            sender_id=item.sender_external_id,
            body=item.body,
            created_at=at,
            read_at=None,
            edited_at=None,
            deleted_at=None,
            reply_to=None,
        )
    event = Event(message.id, "message:new", encode(shared), message.conversation_id, True)
    return (outcome, message), event


_sends = Batches("relay_send", _Outcome, _settle)

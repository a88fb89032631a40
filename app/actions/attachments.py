"""Uploads. No connection or lock is held while bytes move, so each step checks access afresh."""

from contextlib import suppress
from datetime import timedelta
from typing import IO, NamedTuple

from msgspec.structs import asdict
from sqlalchemy import Connection, Update, func, insert, update

from ..core.actors import UserActor
from ..core.attachments import Attachment, not_found
from ..core.errors import Refusal, Unavailable
from ..core.names import ConversationRef
from ..core.shapes import Created
from ..infra.database import database
from ..infra.storage import storage
from ..models.attachments import AttachmentRow
from ..queries import attachments, conversations
from . import discards
from .conversations import open_direct
from .idempotency import Attempt
from .log import changing, new_id

_UNSENT_KEPT_FOR = timedelta(hours=24)
# Far longer than storage's own time limits allow: after this, nothing is still being written.
_STORED_WITHIN = timedelta(minutes=15)


class Upload(NamedTuple):
    name: str
    file: IO[bytes]
    size: int
    digest: bytes


def destination(actor: UserActor, ref: ConversationRef) -> ConversationRef:
    """Refuses what can be refused before the file has arrived."""
    storage()
    if ref.kind == "peer":  # a file may be the first thing that two people say
        with database.connect() as connection:
            is_open = conversations.find(connection, actor, ref) is not None
        if not is_open:
            open_direct(actor, ref.value)
    with database.connect() as connection:
        return ConversationRef("id", conversations.enter(connection, actor, ref).id)


def add(
    actor: UserActor, ref: ConversationRef, upload: Upload, key: str | None
) -> Created[Attachment]:
    """`ref` is what `destination` gave."""
    from ..infra import images  # noqa: PLC0415 (a worker that sees no upload never loads Pillow)

    attempt = Attempt(actor, key, ("upload", ref.value, upload.name, upload.digest))
    attachment = Attachment(new_id(), upload.name, upload.size, *images.identify(upload.file))
    with changing(actor.tenant_id) as change:
        if earlier := _earlier(change.connection, actor, attempt):
            return Created(earlier, is_new=False)
        change.connection.execute(
            insert(AttachmentRow).values(
                tenant_id=actor.tenant_id,
                conversation_id=conversations.enter(change.connection, actor, ref).id,
                uploader_id=actor.id,
                is_stored=False,
                delete_at=func.now() + _STORED_WITHIN,
                **asdict(attachment),
            )
        )
    storage().put(attachments.key(actor.tenant_id, attachment.id), upload.file, caller=actor.id)
    created = None
    try:
        created = _confirm(actor, ref, attachment, attempt)
    finally:
        if created is None or not created.is_new:
            _give_up(actor, attachment)
    return created


def _confirm(
    actor: UserActor, ref: ConversationRef, attachment: Attachment, attempt: Attempt
) -> Created[Attachment]:
    with changing(actor.tenant_id) as change:
        if earlier := _earlier(change.connection, actor, attempt):  # a retry overtook this try
            return Created(earlier, is_new=False)
        conversations.enter(change.connection, actor, ref)
        confirmed = change.connection.execute(
            _while_unconfirmed(actor, attachment)
            .filter_by(is_discarded=False)
            .values(is_stored=True, delete_at=func.now() + _UNSENT_KEPT_FOR)
        )
        if not confirmed.rowcount:
            raise Unavailable("The upload was cancelled while it was being stored. Send it again.")
        attempt.record(change.connection, actor.tenant_id, attachment.id)
    return Created(attachment)


def _give_up(actor: UserActor, attachment: Attachment) -> None:
    """Only hastens the file's deletion. It spares one whose confirmation did commit, unheard."""
    with suppress(Refusal), database.connect() as connection:
        connection.execute(
            _while_unconfirmed(actor, attachment).values(is_discarded=True, delete_at=func.now())
        )
    discards.wake.set()


def _while_unconfirmed(actor: UserActor, attachment: Attachment) -> Update:
    return update(AttachmentRow).filter_by(
        tenant_id=actor.tenant_id, id=attachment.id, is_stored=False
    )


def _earlier(connection: Connection, actor: UserActor, attempt: Attempt) -> Attachment | None:
    earlier_id = attempt.earlier_result(connection)
    if earlier_id is None:
        return None
    if found := attachments.find(connection, actor.tenant_id, [earlier_id]):
        return found[0]
    raise not_found(earlier_id)

"""Removes what erased users left, in batches. Every step is safe to repeat after a crash."""

from typing import Any

import msgspec
from sqlalchemy import Row, Select, TextClause, delete, select, text, update

from ..core.events import encode
from ..core.progress import Progress, unwatched
from ..infra import presence_store
from ..infra.database import database
from ..models.attachments import AttachmentRow
from ..models.erasures import ErasureRow
from ..models.segments import SegmentRow
from ..models.users import UserRow
from ..queries.records import among
from . import discards, edits, members, purge, segments
from .leases import Lease

_BATCH_SIZE = 500
_EVENTS_SEARCHED_AT_ONCE = 2000
# The fields of an event's data that name users.
_NAMING = ("userId", "ownerId", "recipientId")

_PENDING: Select[*tuple[Any, ...]] = (
    select(ErasureRow, UserRow.external_id.label("stand_in"), UserRow.erased_at)
    .join(UserRow, (UserRow.tenant_id == ErasureRow.tenant_id) & (UserRow.id == ErasureRow.user_id))
    .order_by(ErasureRow.event_id)
)
_THEIR_MESSAGES = text("""
    SELECT id, client_id FROM messages
    WHERE tenant_id = :tenant AND sender_id = :user AND client_id > :after
    ORDER BY client_id LIMIT :limit
""")
# A key is the sender's own text too. This leaves what relay_message_json has shown meanwhile.
_FORGET_KEYS = text("""
    UPDATE messages SET client_id = :stand_in || ':' || id, deleted_at = least(deleted_at, :at)
    WHERE tenant_id = :tenant AND id = ANY(CAST(:ids AS uuid[]))
""")
_FORGET_REACTIONS = text("""
    DELETE FROM reactions WHERE tenant_id = :tenant AND user_id = :user AND message_id = ANY(ARRAY(
        SELECT message_id FROM reactions WHERE tenant_id = :tenant AND user_id = :user
        LIMIT :limit))
    RETURNING message_id
""")
_RECOUNT_REACTIONS = text("""
    UPDATE messages m SET reactions = relay_reaction_counts(m)
    WHERE tenant_id = :tenant AND id = ANY(CAST(:ids AS uuid[]))
""")
_FORGET_IDEMPOTENCY_KEYS = text("""
    DELETE FROM idempotency_keys WHERE tenant_id = :tenant AND caller = :user AND key = ANY(ARRAY(
        SELECT key FROM idempotency_keys WHERE tenant_id = :tenant AND caller = :user LIMIT :limit))
    RETURNING key
""")
# The page's last row comes too, so that the search can move past it.
_EVENTS_NAMING = text("""
    WITH page AS (
        SELECT id, type, data FROM events
        WHERE tenant_id = :tenant AND id > :after AND id < :before ORDER BY id LIMIT :limit)
    SELECT * FROM page
    WHERE strpos(data, :plain) > 0 OR strpos(data, :escaped) > 0
       OR id = (SELECT id FROM page ORDER BY id DESC LIMIT 1)
    ORDER BY id
""")
_SET_EVENTS = text("""
    UPDATE events SET data = (CAST(:data AS text[]))[array_position(CAST(:ids AS uuid[]), id)]
    WHERE tenant_id = :tenant AND id = ANY(CAST(:ids AS uuid[]))
""")


def finish(lease: Lease, progress: Progress = unwatched) -> bool:
    """Returns whether there was anyone to scrub."""
    with database.connect() as connection:
        pending = connection.execute(_PENDING.where(ErasureRow.tenant_id == lease.tenant_id)).all()
    if not pending:
        return False
    # Postgres comes first, so that storage or Redis being away cannot keep the text there.
    for erasure in pending:
        _scrub_rows(lease, erasure, progress)
    segments.tidy(lease)
    for _ in discards.delete_files(lease.tenant_id):
        pass
    for erasure in pending:
        presence_store.erase(lease.tenant_id, erasure.user_id, erasure.former_id)
        with lease.changing() as change:
            change.connection.execute(delete(ErasureRow).filter_by(**_key(erasure)))
    return True


def _scrub_rows(lease: Lease, erasure: Row[Any], progress: Progress) -> None:
    for conversation_id in erasure.owned:
        with lease.changing() as change:
            members.find_owner(change, conversation_id)
    _scrub_messages(lease, erasure, progress)
    _delete_all(lease, erasure, _FORGET_REACTIONS, then=_RECOUNT_REACTIONS)
    _delete_all(lease, erasure, _FORGET_IDEMPOTENCY_KEYS)
    for _ in purge.attachments(lease.tenant_id, AttachmentRow.uploader_id == erasure.user_id):
        pass
    _scrub_events(lease, erasure)
    with lease.changing() as change:
        segments.mark_stale(change, SegmentRow.user_ids.contains([erasure.user_id]))


def _scrub_messages(lease: Lease, erasure: Row[Any], progress: Progress) -> None:
    place = {"tenant": lease.tenant_id, "user": erasure.user_id, "after": "", "limit": _BATCH_SIZE}
    while True:
        with database.connect("bulk") as connection:
            page = connection.execute(_THEIR_MESSAGES, place).all()
        if not page:
            return
        place["after"] = page[-1].client_id
        if ids := [id_ for id_, key in page if not key.startswith(erasure.stand_in)]:
            with lease.changing() as change:
                edits.make_tombstones(change, ids)
                replacing = {"stand_in": erasure.stand_in, "at": erasure.erased_at}
                change.connection.execute(_FORGET_KEYS, among(lease.tenant_id, ids) | replacing)
            progress("messages", len(ids))


def _delete_all(
    lease: Lease, erasure: Row[Any], batch: TextClause, then: TextClause | None = None
) -> None:
    parameters = {"tenant": lease.tenant_id, "user": erasure.user_id, "limit": _BATCH_SIZE}
    while True:
        with lease.changing() as change:
            deleted = change.connection.scalars(batch, parameters).all()
            if then is not None:
                change.connection.execute(then, among(lease.tenant_id, deleted))
        if len(deleted) < _BATCH_SIZE:
            return


def _scrub_events(lease: Lease, erasure: Row[Any]) -> None:
    """Events keep their places, since a client may hold one as its cursor."""
    place = {
        "tenant": lease.tenant_id,
        "after": erasure.scrubbed_through,
        "before": erasure.event_id,
        "limit": _EVENTS_SEARCHED_AT_ONCE,
        "plain": msgspec.json.encode(erasure.former_id).decode(),
        "escaped": bytes(encode(erasure.former_id)).decode(),
    }
    while True:
        with database.connect("bulk") as connection:
            page = connection.execute(_EVENTS_NAMING, place).all()
        if not page:
            return
        place["after"] = page[-1].id
        new = {e.id: data for e in page if (data := _without(erasure, e.type, e.data)) != e.data}
        with lease.changing() as change:
            parameters = {**among(lease.tenant_id, new), "data": list(new.values())}
            change.connection.execute(_SET_EVENTS, parameters)
            noted = update(ErasureRow).filter_by(**_key(erasure))
            change.connection.execute(noted.values(scrubbed_through=page[-1].id))


def _without(erasure: Row[Any], type_: str, packed: str | None) -> str | None:
    if packed is None or type_ == "user:deleted":
        return packed
    data = msgspec.json.decode(packed)
    new = {name: erasure.stand_in for name in _NAMING if data.get(name) == erasure.former_id}
    if erasure.former_id in (pair := data.get("participantIds") or ()):
        new["participantIds"] = sorted({*pair, erasure.stand_in} - {erasure.former_id})
    if not new:
        return packed
    return None if type_.startswith("reaction:") else bytes(encode(data | new)).decode()


def _key(erasure: Row[Any]) -> dict[str, str]:
    return {"tenant_id": erasure.tenant_id, "user_id": erasure.user_id}

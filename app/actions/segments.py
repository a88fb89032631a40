"""The archive's files. None is ever changed: a new one takes its place.

A file is written and checked while its row is `loose`. One commit then makes it `live` and removes
what it replaces, so each message is always in exactly one place. Whatever a killed process left
`loose`, the next holder of the lease deletes.
"""

import gzip
import hashlib
import io
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Update, delete, insert, update

from ..core.errors import Refusal
from ..core.records import MessageRecord, as_lines, users_of
from ..infra.database import database
from ..infra.storage import storage
from ..models.attachments import AttachmentRow
from ..models.segments import SegmentRow
from ..queries import records, segments
from ..queries.segments import Segment
from . import discards
from .leases import Lease
from .log import Change, new_id


def write(lease: Lease, batch: Sequence[MessageRecord]) -> Segment:
    """Stores a loose file, and reads it back."""
    packed = gzip.compress(as_lines(batch), compresslevel=6)
    segment = Segment(lease.tenant_id, new_id(), hashlib.sha256(packed).digest(), len(batch))
    with lease.changing() as change:
        change.connection.execute(
            insert(SegmentRow).values(
                **segment._asdict(),
                state="loose",
                first_message_id=batch[0].id,
                oldest_at=min(record.created_at for record in batch),
                user_ids=users_of(batch),
                conversation_ids=list({record.conversation_id for record in batch}),
            )
        )
    storage().put(segment.key, io.BytesIO(packed))
    try:
        lease.check()
    except Refusal:
        storage().delete(segment.key)  # its row may be gone, and then nobody else would
        raise
    segments.checked_bytes(segment)
    return segment


def adopt(change: Change, segment: Segment, batch: Sequence[MessageRecord]) -> None:
    ids = {record.conversation_id for record in batch}
    is_whole = ids == records.undeleted_conversations(change.connection, change.tenant_id, ids)
    change.connection.execute(_update(segment).values(state="live" if is_whole else "stale"))


def let_go(change: Change, segment: Segment) -> None:
    change.connection.execute(_update(segment).values(state="loose"))


def mark_stale(change: Change, which: ColumnElement[bool]) -> None:
    live = update(SegmentRow).filter_by(tenant_id=change.tenant_id, state="live")
    change.connection.execute(live.where(which).values(state="stale"))


def tidy(lease: Lease) -> None:
    delete_loose(lease)
    for segment in segments.find(lease.tenant_id, SegmentRow.state == "stale"):
        rewrite(lease, segment)


def rewrite(lease: Lease, old: Segment, expired_before: datetime | None = None) -> None:
    """Keeps only what is neither deleted, erased nor expired."""
    batch = segments.read(old)
    expired = [each.id for each in batch if expired_before and each.created_at < expired_before]
    batch = [each for each in batch if not expired_before or each.created_at >= expired_before]
    with database.connect() as connection:
        batch = records.surviving(connection, lease.tenant_id, batch)
    new = write(lease, batch) if batch else None
    with lease.changing() as change:
        if new:
            adopt(change, new, batch)
        let_go(change, old)
        discards.discard(change, AttachmentRow.message_id.in_(expired))
    delete_loose(lease)


def delete_loose(lease: Lease) -> None:
    loose = segments.find(lease.tenant_id, SegmentRow.state == "loose")
    if loose:
        lease.check()  # or one of them could be another's, and about to go live
    for segment in loose:
        storage().delete(segment.key)
        with lease.changing() as change:
            change.connection.execute(
                delete(SegmentRow).filter_by(tenant_id=segment.tenant_id, id=segment.id)
            )


def _update(segment: Segment) -> Update:
    return update(SegmentRow).filter_by(tenant_id=segment.tenant_id, id=segment.id)

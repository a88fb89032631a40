"""Old messages: into the archive, back from it, or away for good."""

from collections.abc import Iterator
from datetime import datetime

from gevent.event import Event
from sqlalchemy import text

from ..core.progress import Progress
from ..infra.database import database
from ..infra.storage import storage
from ..models.attachments import AttachmentRow
from ..models.segments import SegmentRow
from ..queries import records as stored
from ..queries import segments as archived
from ..queries.records import among
from . import discards, horizon, records, scrub, segments
from .horizon import Horizon
from .leases import Lease

# Set it when a schedule has changed, and this process runs it at once.
rescheduled = Event()

_NOTE_ARCHIVED = text("""
    UPDATE conversations SET archived_until = greatest(
        archived_until, (CAST(:times AS timestamptz[]))[array_position(CAST(:ids AS uuid[]), id)])
    WHERE tenant_id = :tenant AND id = ANY(CAST(:ids AS uuid[]))
""")
_NOTE_GONE = text("""
    UPDATE conversations SET archived_until = NULL WHERE tenant_id = :tenant AND id = ANY(ARRAY(
        SELECT id FROM conversations WHERE tenant_id = :tenant
        AND archived_until < coalesce(CAST(:before AS timestamptz), 'infinity') LIMIT :limit))
""")


def archive(lease: Lease, days: float, progress: Progress) -> Horizon:
    storage()
    segments.delete_loose(lease)
    reached = horizon.trim_log(lease, horizon.days_ago(days), progress)
    for versions in _at_rest(lease.tenant_id, reached):
        scrub.finish(lease)  # an erasure does not wait for the end of a long run
        progress("messages", _move(lease, versions))
    segments.tidy(lease)
    return reached


def rehearse_archive(tenant_id: str, days: float, progress: Progress) -> Horizon:
    storage()
    reached = horizon.survey(tenant_id, horizon.days_ago(days), progress)
    for versions in _at_rest(tenant_id, reached):
        progress("messages", len(versions))
    return reached


def restore(lease: Lease, progress: Progress) -> None:
    """Newest first, so that history grows back without a gap."""
    segments.delete_loose(lease)
    scrub.finish(lease)
    remaining = archived.find(lease.tenant_id)
    while remaining:
        segment = remaining.pop()
        batch = archived.read(segment)
        with lease.changing() as change:
            batch = stored.surviving(change.connection, lease.tenant_id, batch)
            records.put_in(change.connection, lease.tenant_id, batch)
            segments.let_go(change, segment)
        segments.delete_loose(lease)
        progress("messages", len(batch))
        if scrub.finish(lease):
            remaining = archived.find(lease.tenant_id)
    _note_gone(lease, before=None)


def rehearse_restore(tenant_id: str, progress: Progress) -> None:
    for segment in archived.find(tenant_id):
        batch = archived.read(segment)
        with database.connect() as connection:
            progress("messages", len(stored.surviving(connection, tenant_id, batch)))


def expire(lease: Lease, days: float, progress: Progress) -> Horizon:
    """Deletes old messages and their files, archived or not."""
    reached = horizon.trim_log(lease, horizon.days_ago(days), progress)
    for batch in horizon.old_messages(lease.tenant_id, reached):
        scrub.finish(lease)
        with lease.changing() as change:
            owed = horizon.still_owed(change.connection, lease.tenant_id, batch)
            ids = [entry.id for entry in batch if entry.id not in owed]
            records.take_out(change.connection, lease.tenant_id, ids)
            discards.discard(change, AttachmentRow.message_id.in_(ids))
        progress("messages", len(ids))
    has_old = archived.IS_PART_OF_ARCHIVE & (SegmentRow.oldest_at < reached.cutoff)
    for segment in archived.find(lease.tenant_id, has_old):
        segments.rewrite(lease, segment, expired_before=reached.cutoff)
    _note_gone(lease, before=reached.cutoff)
    discards.wake.set()
    return reached


def _at_rest(tenant_id: str, reached: Horizon) -> Iterator[dict[str, str]]:
    """Batches of versions. A message that was edited or deleted lately stays for its event."""
    for batch in horizon.old_messages(tenant_id, reached):
        logged = horizon.still_logged(tenant_id, batch, reached)
        yield {
            entry.id: entry.version
            for entry in batch
            if entry.changed_at < reached.cutoff and entry.id not in logged
        }


def _move(lease: Lease, versions: dict[str, str]) -> int:
    """All or nothing, since a file must never keep the old text of a message that has changed."""
    tenant_id = lease.tenant_id
    while True:
        with database.connect("bulk") as connection:
            batch = stored.read(connection, tenant_id, versions)
        if not batch:
            return 0
        segment = segments.write(lease, batch)
        newest = {
            r.conversation_id: r.created_at for r in sorted(batch, key=lambda r: r.created_at)
        }
        with lease.changing() as change:
            present = stored.versions(change.connection, tenant_id, versions)
            if present == versions:
                records.take_out(change.connection, tenant_id, versions)
                segments.adopt(change, segment, batch)
                noted = {**among(tenant_id, newest), "times": list(newest.values())}
                change.connection.execute(_NOTE_ARCHIVED, noted)
                return len(batch)
        segments.delete_loose(lease)
        versions = dict(versions.items() & present.items())


def _note_gone(lease: Lease, before: datetime | None) -> None:
    parameters = {"tenant": lease.tenant_id, "before": before, "limit": stored.BATCH_SIZE}
    count = stored.BATCH_SIZE
    while count == stored.BATCH_SIZE:
        with lease.changing() as change:
            count = change.connection.execute(_NOTE_GONE, parameters).rowcount

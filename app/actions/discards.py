"""The one way in which an attachment goes, whatever it goes with.

`discard` hides it, in the caller's transaction. `delete_files` then deletes its file and last its
row, so a process may die at any point and the next sweep finishes the job.
"""

from collections.abc import Iterator

from gevent.event import Event
from sqlalchemy import ColumnElement, case, delete, func, select, tuple_, update

from ..infra.database import database
from ..infra.storage import storage
from ..models.attachments import AttachmentRow
from ..queries import attachments
from .leases import is_being_exported
from .log import Change

BATCH_SIZE = 1000

# Set it after the commit, and this process's sweeper starts at once.
wake = Event()

_KEY = (AttachmentRow.tenant_id, AttachmentRow.id)


def discard(change: Change, which: ColumnElement[bool], limit: int | None = None) -> int:
    """Takes a condition such as `AttachmentRow.uploader_id == id`, and says how many it hid."""
    chosen = select(*_KEY).filter_by(tenant_id=change.tenant_id, is_discarded=False).where(which)
    # One that is still being written keeps its date, or its file could arrive after its row went.
    due = case((AttachmentRow.is_stored, func.now()), else_=AttachmentRow.delete_at)
    return change.connection.execute(
        update(AttachmentRow)
        .where(tuple_(*_KEY).in_(chosen.limit(limit)))
        .values(is_discarded=True, name="", delete_at=due)
    ).rowcount


def delete_files(tenant_id: str | None = None) -> Iterator[None]:
    """Deletes what was discarded or never sent, of one tenant or all. Yields after each batch."""
    due = select(*_KEY).where(AttachmentRow.delete_at <= func.now())
    due = due.where(~is_being_exported(AttachmentRow.tenant_id))  # it may have yet to copy them
    if tenant_id:
        due = due.filter_by(tenant_id=tenant_id)
    # Waiting for no row, it needs no tenant's lock. Marking them keeps a late send from one.
    batch = due.limit(BATCH_SIZE).with_for_update(skip_locked=True)
    mark = update(AttachmentRow).where(tuple_(*_KEY).in_(batch)).values(is_discarded=True)
    while True:
        with database.connect() as connection:
            marked = [tuple(row) for row in connection.execute(mark.returning(*_KEY))]
        if not marked:
            return
        storage().delete(*(attachments.key(*each) for each in marked))
        done = select(*_KEY).where(tuple_(*_KEY).in_(marked)).with_for_update(skip_locked=True)
        with database.connect() as connection:
            connection.execute(delete(AttachmentRow).where(tuple_(*_KEY).in_(done)))
        yield

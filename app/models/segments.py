from datetime import datetime

from sqlalchemy import CheckConstraint, Index, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from ..core.names import UserId
from .base import ID, Id, Model, Now, PrimaryId, TenantPrimaryId


class SegmentRow(Model):
    """One file of the archive. The row comes before the file and goes after it."""

    __tablename__ = "segments"
    __table_args__ = (
        CheckConstraint("state IN ('live', 'stale', 'loose')"),
        Index("segments_to_tidy", "tenant_id", postgresql_where=text("state <> 'live'")),
    )

    tenant_id: Mapped[TenantPrimaryId]
    id: Mapped[PrimaryId]
    # live: the only copy of its messages. stale: likewise, but it must be rewritten without some.
    # loose: not yet or no longer part of the archive, so its file may be deleted.
    state: Mapped[str]
    digest: Mapped[bytes]
    message_count: Mapped[int]
    first_message_id: Mapped[Id]
    # These say which files a deletion has to rewrite. A message is as old as its last change.
    oldest_at: Mapped[datetime]
    user_ids: Mapped[list[UserId]] = mapped_column(ARRAY(ID))
    conversation_ids: Mapped[list[str]] = mapped_column(ARRAY(ID))


class ArchiveFaultRow(Model):
    """A file that was found missing or changed.

    It outlives the row of a file that is given up, so that the file is deleted if it comes back.
    """

    __tablename__ = "archive_faults"

    tenant_id: Mapped[TenantPrimaryId]
    segment_id: Mapped[PrimaryId]
    is_missing: Mapped[bool]
    found_at: Mapped[Now]
    checked_at: Mapped[Now]


class RestoreBacklogRow(Model):
    """Some reactions and mentions that a restore has yet to insert, as JSON."""

    __tablename__ = "restore_backlog"

    tenant_id: Mapped[TenantPrimaryId]
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    part: Mapped[str]

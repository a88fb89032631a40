"""Reading the archive. Only the holder of the tenant's lease can rely on it to stand still."""

import gzip
import hashlib
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, select

from ..core.errors import SetupError
from ..core.records import MessageRecord
from ..infra.database import database
from ..infra.storage import storage, tenant_prefix
from ..models.segments import SegmentRow

IS_PART_OF_ARCHIVE = SegmentRow.state != "loose"

_decode_lines = msgspec.json.Decoder(MessageRecord).decode_lines


class Segment(NamedTuple):
    tenant_id: str
    id: str
    digest: bytes
    message_count: int

    @property
    def key(self) -> str:
        return f"{tenant_prefix(self.tenant_id)}archive/{self.id}.jsonl.gz"


def find(tenant_id: str, which: ColumnElement[bool] = IS_PART_OF_ARCHIVE) -> list[Segment]:
    """Oldest first."""
    statement = (
        select(*(getattr(SegmentRow, name) for name in Segment._fields))
        .where(SegmentRow.tenant_id == tenant_id, which)
        .order_by(SegmentRow.first_message_id)
    )
    with database.connect() as connection:
        return [Segment(*row) for row in connection.execute(statement)]


def read(segment: Segment) -> list[MessageRecord]:
    return _decode_lines(gzip.decompress(checked_bytes(segment)))


def checked_bytes(segment: Segment) -> bytes:
    try:
        with storage().open(segment.key) as file:
            stored = file.read()
    except FileNotFoundError:
        raise SetupError(
            f"The archive's file {segment.key} is missing. Check RELAY_STORAGE_URL."
        ) from None
    if hashlib.sha256(stored).digest() != segment.digest:
        raise SetupError(
            f"The archive's file {segment.key} is not as Relay wrote it. Check the storage."
        )
    return stored

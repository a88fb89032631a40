"""Indexes messages just behind their commits. Every web process runs it, and they share the work.

It takes no tenant's lock. Holding a message's row in the backlog is what keeps an edit from
slipping in between reading the text and storing its words.
"""

import msgspec
from sqlalchemy import text

from ..infra.event_loop import computing
from ..infra.loops import repeat
from ..infra.postgres.database import database, transaction
from .shapes import as_tsvector

# A message is to be found within 2 s, and an idle process should ask little.
_EVERY_SECONDS = 0.75
# Together these bound how long a batch holds up the process, or an edit of one of its messages.
_BATCH_SIZE = 500
_BATCH_BYTES = 64 * 1024

_NEWEST = text("SELECT id FROM search_backlog ORDER BY id DESC LIMIT 1")
# The inner LIMIT makes a probe: see docs/internals.md.
_TAKE = text("""
    WITH held AS (
        SELECT ctid AS place, tenant_id, id FROM search_backlog
        ORDER BY id DESC LIMIT :count FOR UPDATE SKIP LOCKED
    ), weighed AS (
        SELECT held.*, m.*, sum(octet_length(body)) OVER (ORDER BY id DESC) AS bytes
        FROM held LEFT JOIN LATERAL (
            SELECT conversation_id, sender_id, body FROM messages
            WHERE tenant_id = held.tenant_id AND id = held.id LIMIT 1
        ) m ON true
    ), batch AS (
        SELECT * FROM weighed WHERE coalesce(bytes, 0) <= :bytes
    ), taken AS (
        DELETE FROM search_backlog WHERE ctid = ANY(ARRAY(SELECT place FROM batch))
    )
    SELECT tenant_id, id, conversation_id, sender_id, body,
        (SELECT count(*) = :count OR max(bytes) > :bytes FROM weighed) AS is_full
    FROM batch WHERE body IS NOT NULL ORDER BY id
""")
_STORE = text("""
    INSERT INTO search_entries (tenant_id, id, conversation_id, words)
    SELECT * FROM json_to_recordset(:entries)
        AS entry (tenant uuid, id uuid, conversation uuid, words tsvector)
""")


class _Entry(msgspec.Struct, gc=False):
    tenant: str
    id: str
    conversation: str
    words: str


def start() -> None:
    repeat(index_backlog, every=_EVERY_SECONDS)


def index_backlog() -> None:
    with database.connect("bulk") as connection:
        is_more = connection.scalar(_NEWEST) is not None
    while is_more:
        is_more = _index_batch()


def _index_batch() -> bool:
    """Returns whether more messages may be waiting."""
    with database.connect("bulk") as connection, transaction(connection):
        # If a crash loses this commit, the batch is simply indexed again.
        connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
        rows = connection.execute(_TAKE, {"count": _BATCH_SIZE, "bytes": _BATCH_BYTES}).all()
        with computing():
            entries = [
                _Entry(tenant, id_, conversation, as_tsvector(body, sender))
                for tenant, id_, conversation, sender, body, _ in rows
            ]
        connection.execute(_STORE, {"entries": msgspec.json.encode(entries).decode()})
    return bool(rows and rows[0].is_full)

"""Removes what is already hidden, in batches short enough not to stall the tenant's sends.

Each purge is a generator that yields after every batch. It may be dropped at any point, since
the sweeper starts it again.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from sqlalchemy import delete, select, text

from ..core.errors import Unavailable
from ..infra import presence_store
from ..infra.database import database, transaction
from ..models.conversations import ConversationRow
from ..models.tables import all_tables
from ..models.tenants import TenantRow
from .log import changing

BATCH_SIZE = 1000
_BATCHES_IN_A_REQUEST = 20

_DELETE_MESSAGES = text("""
    DELETE FROM messages WHERE tenant_id = :tenant AND id = ANY(ARRAY(
        SELECT id FROM messages WHERE tenant_id = :tenant AND conversation_id = :id LIMIT :limit))
""")
# The events keep their places, since a client may hold one as its cursor.
_BLANK_EVENTS = text("""
    UPDATE events SET to_members = false, data = NULL WHERE tenant_id = :tenant AND id = ANY(ARRAY(
        SELECT id FROM events WHERE tenant_id = :tenant AND conversation_id = :id AND to_members
        AND type IN ('conversation:new', 'conversation:updated') LIMIT :limit))
""")


def briefly(batches: Iterator[None]) -> None:
    with suppress(Unavailable):
        for _ in islice(batches, _BATCHES_IN_A_REQUEST):
            pass


def conversation(tenant_id: str, conversation_id: str) -> Iterator[None]:
    parameters = {"tenant": tenant_id, "id": conversation_id, "limit": BATCH_SIZE}
    for statement in (_DELETE_MESSAGES, _BLANK_EVENTS):
        count = BATCH_SIZE
        while count == BATCH_SIZE:
            with changing(tenant_id) as change:
                count = change.connection.execute(statement, parameters).rowcount
            yield
    with changing(tenant_id) as change:
        change.connection.execute(
            delete(ConversationRow).where(
                ConversationRow.tenant_id == tenant_id, ConversationRow.id == conversation_id
            )
        )


def tenant(tenant_id: str) -> Iterator[None]:
    # Nothing else writes to a deleted tenant, so the lock only keeps two purges apart.
    lock = select(TenantRow.id).where(TenantRow.id == tenant_id).with_for_update(key_share=True)
    for table in reversed(all_tables().sorted_tables):
        if "tenant_id" not in table.columns:
            continue
        statement = text(f"""
            DELETE FROM {table.name} WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM {table.name} WHERE tenant_id = :tenant LIMIT {BATCH_SIZE}))
        """)  # noqa: S608
        count = BATCH_SIZE
        while count == BATCH_SIZE:
            with database.connect() as connection, transaction(connection):
                connection.execute(lock)
                count = connection.execute(statement, {"tenant": tenant_id}).rowcount
            if count == BATCH_SIZE:
                yield
    presence_store.purge(tenant_id)
    with database.connect() as connection:
        connection.execute(delete(TenantRow).where(TenantRow.id == tenant_id))

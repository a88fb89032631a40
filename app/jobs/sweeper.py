"""Finishes large deletions and drops what has expired. Every web process runs it."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete, func, select, tuple_

from ..actions import discards, idempotency, purge
from ..core.errors import NotFound, Unavailable
from ..infra import storage
from ..infra.database import database
from ..infra.loops import repeat
from ..models.conversations import ConversationRow
from ..models.credentials import CredentialRow
from ..models.idempotency import IdempotencyRow
from ..models.tenants import TenantRow

# Until then, an expired token is told that it has expired and not that it is unknown.
_EXPIRED_CREDENTIALS_KEPT_FOR = timedelta(days=7)


def start() -> None:
    repeat(finish_deletions, every=10)
    repeat(drop_expired, every=60)
    if storage.is_configured():
        repeat(delete_files, every=10, wake=discards.wake)


def delete_files() -> None:
    for _ in discards.delete_files():
        pass


def finish_deletions() -> None:
    with database.connect() as connection:
        tenants = connection.scalars(select(TenantRow.id).where(TenantRow.deleted_at.is_not(None)))
        conversations = connection.execute(
            select(ConversationRow.tenant_id, ConversationRow.id).where(
                ConversationRow.deleted_at.is_not(None)
            )
        )
        purges = [
            *(purge.conversation(*conversation) for conversation in conversations),
            *(purge.tenant(tenant_id) for tenant_id in tenants),
        ]
    for batches in purges:
        with suppress(NotFound, Unavailable):  # its tenant went first, or it waits for next time
            for _ in batches:
                pass


def drop_expired() -> None:
    """These rows are in nobody's way, so it takes no tenant's lock and waits for none."""
    long_expired = CredentialRow.expires_at < func.now() - _EXPIRED_CREDENTIALS_KEPT_FOR
    for model, condition in (
        (IdempotencyRow, idempotency.IS_EXPIRED),
        (CredentialRow, long_expired),
    ):
        key = list(model.__table__.primary_key)
        batch = (
            select(*key).where(condition).limit(purge.BATCH_SIZE).with_for_update(skip_locked=True)
        )
        count = purge.BATCH_SIZE
        while count == purge.BATCH_SIZE:
            with database.connect() as connection:
                count = connection.execute(delete(model).where(tuple_(*key).in_(batch))).rowcount

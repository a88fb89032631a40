from sqlalchemy import Index, text
from sqlalchemy.orm import Mapped, mapped_column

from .base import Id, Model, Now, TenantPrimaryId


class IdempotencyRow(Model):
    """The idempotency key of a POST other than a send. A send's is the message's `client_id`."""

    __tablename__ = "idempotency_keys"
    __table_args__ = (
        Index("idempotency_by_age", "created_at"),
        Index(
            "idempotency_of_admin", "key", unique=True, postgresql_where=text("caller = 'admin'")
        ),
    )

    tenant_id: Mapped[TenantPrimaryId]
    caller: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    request_hash: Mapped[bytes]
    resource_id: Mapped[Id]
    created_at: Mapped[Now]

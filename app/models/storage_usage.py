from sqlalchemy import BigInteger, func
from sqlalchemy.orm import Mapped, mapped_column

from .base import Model, PrimaryId, TenantPrimaryId


class StorageUsageRow(Model):
    """A holder's rows add up to what their attachments take. Triggers on `attachments` write them.

    A holder usually has one row. Changes that overlap each add one, and the next merges them.
    """

    __tablename__ = "storage_usage"

    tenant_id: Mapped[TenantPrimaryId]
    # An uploader, or the tenant itself.
    holder_id: Mapped[PrimaryId]
    id: Mapped[PrimaryId] = mapped_column(server_default=func.gen_random_uuid())
    bytes: Mapped[int] = mapped_column(BigInteger)

from datetime import datetime

from sqlalchemy.orm import Mapped

from .base import Id, Model, TenantPrimaryId


class LeaseRow(Model):
    """Who is doing long work on a tenant. A session's advisory lock would not survive PgBouncer."""

    __tablename__ = "leases"

    tenant_id: Mapped[TenantPrimaryId]
    holder: Mapped[Id]
    purpose: Mapped[str]
    expires_at: Mapped[datetime]

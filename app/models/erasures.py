from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from ..core.names import ExternalId
from .base import ID, Id, Model, TenantPrimaryId, UserPrimaryId


class ErasureRow(Model):
    """A user who is hidden and not yet scrubbed."""

    __tablename__ = "erasures"

    tenant_id: Mapped[TenantPrimaryId]
    user_id: Mapped[UserPrimaryId]
    # The id that the user had. After `event_id`, their `user:deleted`, it names another user.
    former_id: Mapped[ExternalId]
    event_id: Mapped[Id]
    # The log has been scrubbed up to this event.
    scrubbed_through: Mapped[Id]
    # The groups that the user left without an owner.
    owned: Mapped[list[str]] = mapped_column(ARRAY(ID))

from sqlalchemy.orm import Mapped, mapped_column

from .base import Key, Model, TenantKey, belongs_to, lookup


class ReactionRow(Model):
    """Who reacted. The counts are on the message, and change in the same transaction."""

    __tablename__ = "reactions"
    __table_args__ = (
        belongs_to("messages", "message_id"),
        belongs_to("users", "user_id"),
        lookup("reactions_by_user", "user_id", "message_id"),
    )

    tenant_id: Mapped[Key]
    message_id: Mapped[Key]
    user_id: Mapped[Key]
    emoji: Mapped[str] = mapped_column(primary_key=True)


class ReactionPurgeRow(Model):
    """A deleted message whose reactions were too many to go with it. Nothing shows them."""

    __tablename__ = "reaction_purges"

    tenant_id: Mapped[TenantKey]
    message_id: Mapped[Key]

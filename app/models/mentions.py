from sqlalchemy import Index
from sqlalchemy.orm import Mapped

from .base import Id, Key, Model, belongs_to


class MentionRow(Model):
    """A message's `mentions`, but for its sender, in the order in which the inbox counts them."""

    __tablename__ = "mentions"
    __table_args__ = (
        belongs_to("messages", "message_id"),
        belongs_to("users", "user_id"),
        Index("mentions_by_member", "tenant_id", "user_id", "conversation_id", "message_id"),
    )

    tenant_id: Mapped[Key]
    message_id: Mapped[Key]
    user_id: Mapped[Key]
    conversation_id: Mapped[Id]

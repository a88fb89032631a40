from sqlalchemy.orm import Mapped

from .base import Id, Key, Model, belongs_to, lookup


class MentionRow(Model):
    """A message's `mentions`, but for its sender, in the order in which the inbox counts them."""

    __tablename__ = "mentions"
    __table_args__ = (
        belongs_to("messages", "message_id"),
        belongs_to("users", "user_id"),
        lookup("mentions_by_member", "user_id", "conversation_id", "message_id"),
    )

    tenant_id: Mapped[Key]
    message_id: Mapped[Key]
    user_id: Mapped[Key]
    conversation_id: Mapped[Id]

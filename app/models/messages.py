from datetime import datetime

from sqlalchemy import CheckConstraint, Index, UniqueConstraint
from sqlalchemy.orm import Mapped

from .base import Id, Key, Model, Now, belongs_to


class MessageRow(Model):
    __tablename__ = "messages"
    __table_args__ = (
        belongs_to("conversations", "conversation_id"),
        belongs_to("users", "sender_id"),
        UniqueConstraint("tenant_id", "sender_id", "client_id"),
        CheckConstraint("char_length(body) BETWEEN 1 AND 4000", name="messages_body_length"),
        # With the sender in it, an unread count need not visit the table.
        Index(
            "messages_history",
            "tenant_id",
            "conversation_id",
            "id",
            postgresql_include=["sender_id"],
        ),
    )

    tenant_id: Mapped[Key]
    # Also the id of its `message:new` event.
    id: Mapped[Key]
    conversation_id: Mapped[Id]
    sender_id: Mapped[Id]
    client_id: Mapped[str]
    request_hash: Mapped[bytes]
    body: Mapped[str]
    created_at: Mapped[Now]
    read_at: Mapped[datetime | None]

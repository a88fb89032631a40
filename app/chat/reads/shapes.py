from typing import Annotated

from msgspec import Meta

from ...core.names import ExternalId
from ...core.shapes import Reply, Request


class NewReadMark(Request):
    message_id: str


class ReadMark(Reply, omit_defaults=True):
    conversation_id: str
    user_id: ExternalId
    message_id: str
    unread_count: Annotated[int, Meta(description="What is still unread, if anything is.")] = 0

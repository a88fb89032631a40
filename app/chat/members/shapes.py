from datetime import datetime

from ...core.actors import UserKind
from ...core.names import ExternalId
from ...core.shapes import Reply
from ..conversations.shapes import Role


class Member(Reply):
    user_id: ExternalId
    name: str | None
    kind: UserKind
    role: Role
    joined_at: datetime
    last_read_message_id: str | None


class MemberPage(Reply):
    members: list[Member]
    next_cursor: str | None

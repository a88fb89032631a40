from datetime import datetime

from .actors import UserKind
from .conversations import Role
from .shapes import Reply


class Member(Reply):
    user_id: str
    name: str | None
    kind: UserKind
    role: Role
    joined_at: datetime
    last_read_message_id: str | None


class MemberPage(Reply):
    members: list[Member]
    next_cursor: str | None

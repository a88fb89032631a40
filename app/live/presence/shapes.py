from datetime import datetime
from typing import Annotated

from msgspec import Meta

from ...core.shapes import ListQuery, Reply


class Presence(Reply):
    user_id: str
    online: bool
    last_seen_at: datetime | None


class Roster(Reply):
    users: list[Presence]
    next_cursor: str | None


class RosterQuery(ListQuery):
    user_id: Annotated[list[str], Meta(description="Only these users. Repeats.")] = []  # noqa: RUF012
    online: bool | None = None


class PresenceChanged(Reply):
    online: list[str]
    offline: list[str]

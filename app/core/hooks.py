"""Incoming hooks: secret URLs that post to one conversation."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from .keys import LastUse
from .names import Label
from .shapes import Reply, Request


class NewHook(Request):
    name: Annotated[Label, Meta(description="Shown as the sender's name.")]


class Hook(Reply):
    id: str
    name: str
    user_id: Annotated[str, Meta(description="The bot that it posts as.")]
    created_at: datetime
    last_used_at: LastUse


class HookWithUrl(Hook):
    url: Annotated[str | None, Meta(description="Shown once: null on a retry.")]


class HookPage(Reply):
    hooks: list[Hook]
    next_cursor: str | None

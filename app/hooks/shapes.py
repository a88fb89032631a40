"""Incoming hooks: secret URLs that post to one conversation."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from ..core.names import ExternalId, Label
from ..core.shapes import Reply, Request
from ..identity.keys.shapes import LastUse

MAX_HOOKS_PER_GROUP = 25
# Bounded because disabling or erasing a user deletes all of their hooks in one transaction.
MAX_HOOKS_PER_USER = 50
# A deleted hook's bot stays a user, so that its messages keep their sender's name.
MAX_BOTS_PER_USER = 200


class NewHook(Request):
    name: Annotated[Label, Meta(description="Shown as the sender's name.")]


class Hook(Reply):
    id: str
    name: str
    user_id: Annotated[ExternalId, Meta(description="The bot that it posts as.")]
    creator_id: Annotated[
        ExternalId | None, Meta(description="The user who made it. Null if the backend did.")
    ]
    created_at: datetime
    last_used_at: LastUse


class HookWithUrl(Hook):
    url: Annotated[str | None, Meta(description="Shown once: null on a retry.")]


class HookPage(Reply):
    hooks: list[Hook]
    next_cursor: str | None

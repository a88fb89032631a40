"""Who the running greenlet works for. Fair queues charge this caller for what it uses."""

from contextvars import ContextVar
from typing import NamedTuple

from ..core.actors import Actor


class Caller(NamedTuple):
    # Empty for those who have none, such as the admin key.
    tenant_id: str
    # Who pays, within that tenant.
    id: str
    # One person has one thing under way in each queue. A backend serves many, and may have more.
    is_person: bool = False
    # Known once a request's credential is verified.
    actor: Actor | None = None


BACKGROUND = Caller("background", "background")

on_behalf_of: ContextVar[Caller] = ContextVar("on_behalf_of", default=BACKGROUND)

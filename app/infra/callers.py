"""Who the running greenlet works for. Fair queues charge this caller for what it uses."""

from contextvars import ContextVar
from typing import NamedTuple

from ..core.actors import Actor


class Caller(NamedTuple):
    # Empty until a credential is known to be genuine.
    tenant_id: str
    # Who pays, within that tenant.
    id: str
    # Known once a request's credential is verified.
    actor: Actor | None = None


# Stands for the tenant of the admin key and of operators.
PLATFORM = "platform"
BACKGROUND = Caller("background", "background")

on_behalf_of: ContextVar[Caller] = ContextVar("on_behalf_of", default=BACKGROUND)


def charge_verifying_to(tenant_id: str | None, holder: str | None) -> None:
    """Charges the rest of a genuine credential's checks to its holder, and not to its address."""
    on_behalf_of.set(Caller(tenant_id or PLATFORM, holder or "backend"))

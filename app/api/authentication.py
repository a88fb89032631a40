"""Who is making this request."""

import hashlib

import msgspec
from flask import Request

from ..actions.authentication import Presented, authenticate
from ..core.actors import Actor, AdminActor, BackendActor, OperatorActor, TenantActor, UserActor
from ..core.errors import Forbidden, InvalidPayload, Refusal, Unauthorized
from ..infra.database import on_behalf_of
from ..live.access import access
from ..live.rate_limits import rate_limits
from . import parameters

_IDENTIFYING = ("HTTP_AUTHORIZATION", "HTTP_RELAY_TENANT", "HTTP_RELAY_USER")
_CREDENTIALS = {
    AdminActor: "the admin key, without Relay-Tenant",
    BackendActor: "an API key, without Relay-User",
    UserActor: "a user's token",
    OperatorActor: "an operator's token",
}


def identify(request: Request, allowed: tuple[type[Actor], ...], *, takes_ticket: bool) -> Actor:
    ticket = request.args.get("ticket") if takes_ticket else None
    sent = ticket or tuple(map(request.environ.get, _IDENTIFYING))
    key = hashlib.sha256(msgspec.msgpack.encode(sent)).digest()  # small, whatever was sent
    actor = access.recall(key)
    if actor is None:
        on_behalf_of.set("")
        actor = authenticate(_presented(request, ticket))
        access.remember(key, actor)
    admit(request, actor, is_feed=takes_ticket)
    if not isinstance(actor, allowed):
        raise _wrong_credential(actor, allowed)
    return actor


def admit(request: Request, actor: Actor, *, is_feed: bool = False) -> None:
    """Counts the request against its caller's and its tenant's shares."""
    if isinstance(actor, TenantActor):
        on_behalf_of.set(actor.tenant_id)
        request.environ["relay.tenant"] = actor.tenant_slug  # for the request log
    else:
        on_behalf_of.set(None)
    rate_limits.charge(actor, is_feed=is_feed)


def _presented(request: Request, ticket: str | None) -> Presented:
    if ticket:  # it comes first, since a proxy may add an Authorization header of its own
        return Presented(ticket, is_ticket=True)
    scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthorized("The request has no credential. Send `Authorization: Bearer …`.")
    return Presented(
        secret.strip(),
        tenant=parameters.header(request, "Relay-Tenant"),
        user=parameters.header(request, "Relay-User", is_percent_encoded=True),
    )


def _wrong_credential(actor: Actor, allowed: tuple[type[Actor], ...]) -> Refusal:
    if isinstance(actor, BackendActor) and UserActor in allowed:
        return InvalidPayload("This is done as a user. Add the header `Relay-User: ID`.")
    needs_tenant = UserActor in allowed or (
        isinstance(actor, AdminActor) and BackendActor in allowed
    )
    if isinstance(actor, AdminActor | OperatorActor) and needs_tenant:
        return InvalidPayload("This is done within a tenant. Add the header `Relay-Tenant: SLUG`.")
    return Forbidden(f"This needs {' or '.join(_CREDENTIALS[kind] for kind in allowed)}.")

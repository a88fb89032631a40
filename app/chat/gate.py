"""Every write in a conversation passes here: first `relay_refusals`, then the rules for roles.

Sends and read marks are batched, so their SQL functions ask, and bring a refusal here for `error`.
"""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection, text

from ..core.actors import TenantActor, UserActor
from ..core.errors import AccessEnded, Forbidden, Refusal
from ..core.names import ConversationRef
from . import permissions
from .conversations import queries as conversations
from .conversations.queries import Standing
from .conversations.shapes import not_joined
from .permissions import ABILITIES, Action

_REFUSALS = text(
    "SELECT relay_refusals(:tenant, :user, :credential, :conversation, CAST(:actions AS text[]))"
)

# What each code from `relay_refusals` is to the caller.
_ERRORS: dict[str, Callable[[TenantActor, ConversationRef], Refusal]] = {
    "ended": lambda _actor, _ref: AccessEnded(),
    "not_found": lambda _actor, ref: ref.not_found(),
    "not_joined": lambda _actor, ref: not_joined(ref),
    "closed_directory": lambda actor, _ref: Forbidden(
        "This tenant's directory is closed: only its backend starts conversations and adds "
        "members. Use the API key without Relay-User, or have it open the directory with "
        f'PATCH /v1/tenants/{actor.tenant_slug} {{"directory": "open"}}.'
    ),
}
_NOT_STARTED = ConversationRef("id", "")


def enter_to(
    connection: Connection, actor: TenantActor, ref: ConversationRef, action: Action
) -> Standing:
    """The conversation, if the caller may do this there."""
    standing = ask(connection, actor, ref, action)
    permissions.require(actor, standing.kind, standing.role, action)
    return standing


def ask(
    connection: Connection, actor: TenantActor, ref: ConversationRef, action: Action
) -> Standing:
    """The first half of `enter_to`, for a caller with a check that comes before the role's."""
    standing = conversations.find(connection, actor, ref)
    [code] = _refusals(connection, actor, standing.id if standing else None, [action])
    if code or standing is None:
        raise error(code or "not_found", actor, ref)
    return standing


def check_may_start(connection: Connection, actor: TenantActor) -> None:
    [code] = _refusals(connection, actor, None, ["start"])
    if code:
        raise error(code, actor, _NOT_STARTED)


def can(connection: Connection, actor: TenantActor, conversation_id: str) -> list[str]:
    standing = conversations.find(connection, actor, ConversationRef("id", conversation_id))
    if standing is None:
        return []
    refusals = _refusals(connection, actor, conversation_id, ABILITIES)
    return permissions.can(actor, standing.kind, standing.role, refusals)


def error(code: str, actor: TenantActor, ref: ConversationRef) -> Refusal:
    """A code that has no error of its own still refuses."""
    if make := _ERRORS.get(code):
        return make(actor, ref)
    return Forbidden(f"This is not allowed here: {code}.")


def _refusals(
    connection: Connection,
    actor: TenantActor,
    conversation_id: str | None,
    actions: Sequence[Action],
) -> list[str | None]:
    parameters = {
        "tenant": actor.tenant_id,
        "user": actor.id if isinstance(actor, UserActor) else None,
        "credential": actor.grant.credential_id,
        "conversation": conversation_id,
        "actions": list(actions),
    }
    return list(connection.execute(_REFUSALS, parameters).scalar_one())

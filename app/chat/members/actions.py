"""Who is in a group, and who may change that."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Row, func, select, text, update

from ...core.actors import TenantActor, UserActor
from ...core.errors import Forbidden, InvalidPayload, NotFound
from ...core.names import ConversationRef, ExternalId, UserId, quoted
from ...core.shapes import Created
from ...core.signals import Signal
from ...identity.users import actions as users
from ...identity.users.queries import is_confined
from ...infra.environment import settings
from ...log.changes import Change, changing
from ...models.members import MemberRow
from ..conversations import queries as conversations
from ..conversations.queries import Standing
from . import departures, queries
from .departures import in_group
from .shapes import Member

_ADMIT = text("""
    INSERT INTO conversation_members (tenant_id, conversation_id, user_id, role, joined_event_id)
    SELECT :tenant, :conversation, id, CASE id WHEN :owner THEN 'owner' ELSE 'member' END, :event
    FROM unnest(CAST(:ids AS uuid[])) AS id
""")


# With the user's id and the group's, in the change that removes a member.
removed: Signal[[Change, UserId, str]] = Signal()


def add(actor: TenantActor, ref: ConversationRef, external_id: ExternalId) -> Created[Member]:
    with changing(actor.tenant_id) as change:
        group = _as_group(manage(change, actor, ref))
        if row := queries.find(change.connection, actor.tenant_id, group.id, external_id):
            return Created(queries.shape(row), is_new=False)
        add_to_group(change, actor, group.id, external_id)
        return Created(queries.shape(_member(change, group, external_id)))


def add_to_group(
    change: Change, actor: TenantActor, group_id: str, external_id: ExternalId
) -> None:
    check_may_bring_people_in(change, actor)
    size = change.connection.execute(select(func.count()).where(in_group(change, group_id)))
    check_size(size.scalar_one() + 1)
    user_ids = list(users.named_by(change, actor, [external_id]).values())
    admit(change, group_id, user_ids, owner_id=None)
    data = {"conversationId": group_id, "userId": external_id}
    change.append("member:added", data, group_id, joins=user_ids)


def remove(actor: TenantActor, ref: ConversationRef, external_id: ExternalId) -> None:
    with changing(actor.tenant_id) as change:
        if isinstance(actor, UserActor) and actor.external_id == external_id:
            group = _as_group(conversations.enter(change.connection, actor, ref))
        else:
            group = _as_group(manage(change, actor, ref))
        member = _member(change, group, external_id)
        departures.remove_from_group(change, group.id, member)
        removed.send(change, member.user_id, group.id)


def manage(change: Change, actor: TenantActor, ref: ConversationRef) -> Standing:
    """The conversation, for its owner or the backend."""
    standing = conversations.enter(change.connection, actor, ref)
    if isinstance(actor, UserActor) and standing.role != "owner":
        if standing.kind == "direct":
            raise Forbidden("Only the API key can change or delete a direct conversation.")
        raise Forbidden("Only the group's owner or the API key can do this.")
    return standing


def admit(
    change: Change, conversation_id: str, user_ids: Collection[UserId], owner_id: UserId | None
) -> None:
    """Their feeds start with the change's next event."""
    scope = {"tenant": change.tenant_id, "conversation": conversation_id}
    change.connection.execute(
        _ADMIT, {**scope, "ids": list(user_ids), "owner": owner_id, "event": change.next_event_id()}
    )


def hand_over(change: Change, standing: Standing, external_id: ExternalId | None) -> None:
    """With no `external_id`, the group is left without an owner."""
    group = _as_group(standing)
    heir = None if external_id is None else _member(change, group, external_id)
    everyone = update(MemberRow).where(in_group(change, standing.id))
    change.connection.execute(everyone.where(MemberRow.role == "owner").values(role="member"))
    if heir:
        change.connection.execute(
            everyone.where(MemberRow.user_id == heir.user_id).values(role="owner")
        )


def check_may_bring_people_in(change: Change, actor: TenantActor) -> None:
    if is_confined(change.connection, actor):
        raise Forbidden(
            "This tenant's directory is closed: only its backend starts conversations and adds "
            "members. Use the API key without Relay-User, or have it open the directory with "
            f'PATCH /v1/tenants/{actor.tenant_slug} {{"directory": "open"}}.'
        )


def check_size(size: int) -> None:
    if size > settings().max_members:
        raise InvalidPayload(
            f"A conversation may have {settings().max_members:,} members, "
            f"and this one would have {size:,}."
        )


def _as_group(standing: Standing) -> Standing:
    if standing.kind == "direct":
        raise Forbidden("A direct conversation always has the same two members. Start a group.")
    return standing


def _member(change: Change, group: Standing, external_id: ExternalId) -> Row[Any]:
    row = queries.find(change.connection, change.tenant_id, group.id, external_id)
    if row is None:
        raise NotFound(f"{quoted(external_id)} is not a member of this conversation.")
    return row

"""Who is in a group, and who may change that."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Row, func, select, text, update

from ...core.actors import TenantActor, UserActor
from ...core.errors import Forbidden, InvalidPayload, NotFound
from ...core.names import ConversationRef, quoted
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


# With their id and the group's, in the change that removes a member.
removed: Signal[[Change, str, str]] = Signal()


def add(actor: TenantActor, ref: ConversationRef, user_id: str) -> Created[Member]:
    with changing(actor.tenant_id) as change:
        group = _as_group(manage(change, actor, ref))
        if row := queries.find(change.connection, actor.tenant_id, group.id, user_id):
            return Created(queries.shape(row), is_new=False)
        bring_in(change, actor, group.id, user_id)
        return Created(queries.shape(_member(change, group, user_id)))


def bring_in(change: Change, actor: TenantActor, group_id: str, user_id: str) -> None:
    check_may_bring_people_in(change, actor)
    size = change.connection.execute(select(func.count()).where(in_group(change, group_id)))
    check_size(size.scalar_one() + 1)
    ids = list(users.named_by(change, actor, [user_id]).values())
    admit(change, group_id, ids, owner=None)
    data = {"conversationId": group_id, "userId": user_id}
    change.append("member:added", data, group_id, joins=ids)


def remove(actor: TenantActor, ref: ConversationRef, user_id: str) -> None:
    with changing(actor.tenant_id) as change:
        if isinstance(actor, UserActor) and actor.user_id == user_id:
            group = _as_group(conversations.enter(change.connection, actor, ref))
        else:
            group = _as_group(manage(change, actor, ref))
        member = _member(change, group, user_id)
        departures.put_out(change, group.id, member)
        removed.send(change, member.user_id, group.id)


def manage(change: Change, actor: TenantActor, ref: ConversationRef) -> Standing:
    """The conversation, for its owner or the backend."""
    standing = conversations.enter(change.connection, actor, ref)
    if isinstance(actor, UserActor) and standing.role != "owner":
        if standing.kind == "direct":
            raise Forbidden("Only the API key can change or delete a direct conversation.")
        raise Forbidden("Only the group's owner or the API key can do this.")
    return standing


def admit(change: Change, conversation_id: str, ids: Collection[str], owner: str | None) -> None:
    """Their feeds start with the change's next event."""
    scope = {"tenant": change.tenant_id, "conversation": conversation_id}
    change.connection.execute(
        _ADMIT, {**scope, "ids": list(ids), "owner": owner, "event": change.next_event_id()}
    )


def hand_over(change: Change, standing: Standing, user_id: str | None) -> None:
    """With no `user_id`, the group is left without an owner."""
    group = _as_group(standing)
    heir = None if user_id is None else _member(change, group, user_id)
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


def _member(change: Change, group: Standing, user_id: str) -> Row[Any]:
    row = queries.find(change.connection, change.tenant_id, group.id, user_id)
    if row is None:
        raise NotFound(f"{quoted(user_id)} is not a member of this conversation.")
    return row

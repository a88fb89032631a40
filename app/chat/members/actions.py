"""Who is in a group."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Row, func, select, text, update

from ...core.actors import TenantActor
from ...core.errors import InvalidPayload, NotFound
from ...core.names import ConversationRef, ExternalId, UserId, quoted
from ...core.shapes import Created
from ...core.signals import Signal
from ...identity.users import actions as users
from ...infra.environment import settings
from ...log.changes import Change, changing
from ...models.members import MemberRow
from .. import gate, permissions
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
        group = gate.enter_to(change.connection, actor, ref, "changeMembers")
        if row := queries.find(change.connection, actor.tenant_id, group.id, external_id):
            return Created(queries.shape(row), is_new=False)
        add_to_group(change, actor, group.id, external_id)
        return Created(queries.shape(_member(change, group, external_id)))


def add_to_group(
    change: Change, actor: TenantActor, group_id: str, external_id: ExternalId
) -> None:
    gate.enter_to(change.connection, actor, ConversationRef("id", group_id), "addMembers")
    size = change.connection.execute(select(func.count()).where(in_group(change, group_id)))
    check_size(size.scalar_one() + 1)
    user_ids = list(users.named_by(change, actor, [external_id]).values())
    admit(change, group_id, user_ids, owner_id=None)
    data = {"conversationId": group_id, "userId": external_id}
    change.append("member:added", data, group_id, joins=user_ids)


def remove(actor: TenantActor, ref: ConversationRef, external_id: ExternalId) -> None:
    with changing(actor.tenant_id) as change:
        is_leaving = permissions.is_self(actor, external_id)
        group = gate.enter_to(
            change.connection, actor, ref, "leave" if is_leaving else "changeMembers"
        )
        member = _member(change, group, external_id)
        departures.remove_from_group(change, group.id, member)
        removed.send(change, member.user_id, group.id)


def admit(
    change: Change, conversation_id: str, user_ids: Collection[UserId], owner_id: UserId | None
) -> None:
    """Their feeds start with the change's next event."""
    scope = {"tenant": change.tenant_id, "conversation": conversation_id}
    change.connection.execute(
        _ADMIT, {**scope, "ids": list(user_ids), "owner": owner_id, "event": change.next_event_id()}
    )


def hand_over(change: Change, group: Standing, external_id: ExternalId | None) -> None:
    """With no `external_id`, the group is left without an owner."""
    heir = None if external_id is None else _member(change, group, external_id)
    everyone = update(MemberRow).where(in_group(change, group.id))
    change.connection.execute(everyone.where(MemberRow.role == "owner").values(role="member"))
    if heir:
        change.connection.execute(
            everyone.where(MemberRow.user_id == heir.user_id).values(role="owner")
        )


def check_size(size: int) -> None:
    if size > settings().max_members:
        raise InvalidPayload(
            f"A conversation may have {settings().max_members:,} members, "
            f"and this one would have {size:,}."
        )


def _member(change: Change, group: Standing, external_id: ExternalId) -> Row[Any]:
    row = queries.find(change.connection, change.tenant_id, group.id, external_id)
    if row is None:
        raise NotFound(f"{quoted(external_id)} is not a member of this conversation.")
    return row

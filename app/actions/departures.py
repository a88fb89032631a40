"""What follows when someone goes from a group: their hooks end, and it may need a new owner."""

from typing import Any

from sqlalchemy import ColumnElement, Row, and_, delete, select, update

from ..models.members import MemberRow
from ..models.users import UserRow
from ..queries import conversations, hooks, members, tenants
from . import credentials
from .log import Change


def put_out(change: Change, group_id: str, member: Row[Any]) -> None:
    leaver = member.user_id
    change.connection.execute(
        delete(MemberRow).where(in_group(change, group_id), MemberRow.user_id == leaver)
    )
    data = {"conversationId": group_id, "userId": member.external_id}
    change.append("member:removed", data, group_id, to_user=leaver, leaves=[leaver])
    if member.role == "owner":
        find_owner(change, group_id)


def end_hooks_of(change: Change, creator_id: str, group_id: str | None = None) -> None:
    """Those that a user made in one group, or everywhere."""
    for hook in hooks.made_by(change.connection, change.tenant_id, creator_id):
        if group_id in (None, hook.conversation_id):
            end_hook(change, hook.conversation_id, hook.id, hook.bot_id)


def end_hook(change: Change, group_id: str, hook_id: str, bot_id: str) -> None:
    """The bot stays a user, so that its messages keep their sender's name."""
    credentials.revoke(change, hook_id)
    if bot := members.find(change.connection, change.tenant_id, group_id, bot_id):
        put_out(change, group_id, bot)


def find_owner(change: Change, conversation_id: str) -> None:
    """Hands on a group whose owner has gone, and announces who owns it now, if anyone does."""
    its_members = select(MemberRow.user_id).where(in_group(change, conversation_id))
    if change.connection.scalar(its_members.where(MemberRow.role == "owner")):
        return
    if heir := _heir(change, conversation_id):
        statement = update(MemberRow).where(
            in_group(change, conversation_id), MemberRow.user_id == heir
        )
        change.connection.execute(statement.values(role="owner"))
    # An erased owner's group may have been deleted since.
    if change.connection.scalar(its_members.limit(1)):
        conversation = conversations.by_id(change.connection, change.tenant_id, conversation_id)
        change.append("conversation:updated", conversation, conversation_id)


def _heir(change: Change, conversation_id: str) -> str | None:
    """The longest-standing member. Bots come last, since an incoming hook can manage nothing."""
    if tenants.by_id(change.connection, change.tenant_id).directory == "closed":
        return None  # there, only the backend gives anyone power over others
    return change.connection.scalar(
        select(MemberRow.user_id)
        .join(UserRow)
        .where(in_group(change, conversation_id), ~UserRow.disabled)
        .order_by(UserRow.kind == "bot", MemberRow.joined_event_id, MemberRow.joined_at)
        .limit(1)
    )


def in_group(change: Change, conversation_id: str) -> ColumnElement[bool]:
    return and_(
        MemberRow.tenant_id == change.tenant_id, MemberRow.conversation_id == conversation_id
    )

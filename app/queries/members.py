from typing import Any

from sqlalchemy import Connection, Row, Select, and_, select

from ..core.actors import TenantActor
from ..core.conversations import Member, MemberPage
from ..core.names import ConversationRef
from ..core.shapes import ListQuery
from ..infra.database import database
from ..models.members import MemberRow
from ..models.users import UserRow
from . import conversations, users


def page(actor: TenantActor, ref: ConversationRef, query: ListQuery) -> MemberPage:
    with database.snapshot() as connection:
        conversation = conversations.enter(connection, actor, ref)
        rows, next_cursor = users.page_of(connection, _of(actor.tenant_id, conversation.id), query)
    return MemberPage(members=[shape(row) for row in rows], next_cursor=next_cursor)


def find(
    connection: Connection, tenant_id: str, conversation_id: str, user_id: str
) -> Row[Any] | None:
    statement = _of(tenant_id, conversation_id).where(UserRow.external_id == user_id)
    return connection.execute(statement).first()


def shape(row: Row[Any]) -> Member:
    return Member(
        user_id=row.external_id,
        name=row.name,
        kind=row.kind,
        role=row.role,
        joined_at=row.joined_at,
        last_read_message_id=row.last_read_message_id,
    )


def _of(tenant_id: str, conversation_id: str) -> Select[*tuple[Any, ...]]:
    return (
        select(MemberRow, UserRow.external_id, UserRow.name, UserRow.kind)
        .join(UserRow, and_(UserRow.tenant_id == tenant_id, UserRow.id == MemberRow.user_id))
        .where(MemberRow.tenant_id == tenant_id, MemberRow.conversation_id == conversation_id)
    )

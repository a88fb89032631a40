from sqlalchemy import Connection

from ..core.actors import TenantActor, UserActor
from ..core.errors import Forbidden, NotFound
from ..core.hooks import Hook, HookPage
from ..core.names import ConversationRef, as_uuid, quoted
from ..core.shapes import ListQuery
from ..infra.database import database
from ..models.credentials import CredentialRow
from . import conversations, keys


def managed_group(connection: Connection, actor: TenantActor, ref: ConversationRef) -> str:
    """The id of a conversation whose hooks this caller manages."""
    standing = conversations.enter(connection, actor, ref)
    if standing.kind == "direct":
        raise Forbidden(
            "A hook joins as a bot, and a direct conversation has no room for one. Use a group."
        )
    if isinstance(actor, UserActor) and standing.role != "owner":
        raise Forbidden("Only the group's owner or the API key can manage its hooks.")
    return standing.id


def page(actor: TenantActor, ref: ConversationRef, query: ListQuery) -> HookPage:
    with database.connect() as connection:
        is_its = CredentialRow.conversation_id == managed_group(connection, actor, ref)
        rows, next_cursor = keys.page_of(connection, keys.listed(actor.tenant_id, is_its), query)
    return HookPage(hooks=[Hook(**row._mapping) for row in rows], next_cursor=next_cursor)


def by_id(connection: Connection, tenant_id: str, conversation_id: str, hook_id: str) -> Hook:
    statement = keys.listed(tenant_id, CredentialRow.conversation_id == conversation_id)
    row = connection.execute(statement.where(CredentialRow.id == as_uuid(hook_id))).first()
    if row is None:
        raise NotFound(f"This conversation has no hook {quoted(hook_id)}. Check its id.")
    return Hook(**row._mapping)

from collections.abc import Iterable

from sqlalchemy import Connection, text

from ...core.actors import TenantActor, UserActor
from ..messages.shapes import Message

_OWN = text("""
    SELECT id, ARRAY(
        SELECT emoji FROM reactions
        WHERE tenant_id = :tenant AND message_id = shown.id AND user_id = :user
        ORDER BY emoji COLLATE "C"
    ) FROM unnest(CAST(:ids AS uuid[])) AS shown (id)
""")


def add_own(connection: Connection, actor: TenantActor, messages: Iterable[Message]) -> None:
    """Fills in `my_reactions`: one query for all the messages, or none if nobody has reacted."""
    reacted_to = {message.id: message for message in messages if message.reactions}
    if reacted_to and isinstance(actor, UserActor):
        parameters = {"tenant": actor.tenant_id, "user": actor.id, "ids": list(reacted_to)}
        for message_id, own in connection.execute(_OWN, parameters):
            reacted_to[message_id].my_reactions = own

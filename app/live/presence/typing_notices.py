"""Typing passes through Redis only. Losing a notice loses nothing."""

from contextlib import suppress

import msgspec

from ...chat import gate
from ...core.actors import UserActor
from ...core.errors import Unavailable
from ...core.names import ConversationRef
from ...infra.broker import broker
from ...infra.postgres.database import database
from ...log.events import passing
from ..shapes import Typing

_THROTTLE_MS = 2000


def announce(actor: UserActor, ref: ConversationRef) -> None:
    with database.connect() as connection:
        conversation_id = gate.enter_to(connection, actor, ref, "type").id
    with suppress(Unavailable):
        with broker.commands() as client:
            redis_key = f"chat:typing:{actor.id}:{conversation_id}"
            if not client.set(redis_key, 1, nx=True, px=_THROTTLE_MS):
                return
        data = {"conversationId": conversation_id, "userId": actor.external_id}
        typing = Typing(actor.id, passing("typing", data, conversation_id))
        broker.publish("typing", actor.tenant_id, msgspec.json.encode(typing))

from ..actions import reactions
from ..core.actors import UserActor
from ..core.reactions import Reaction
from ..core.shapes import Created
from .routing import Routes

routes = Routes("reactions", listed_under="messages")


@routes.put("/messages/<message_id>/reactions/<emoji>")
def add_reaction(actor: UserActor, message_id: str, emoji: str) -> Created[Reaction]:
    """React to a message."""
    return reactions.add(actor, message_id, emoji)


@routes.delete("/messages/<message_id>/reactions/<emoji>")
def remove_reaction(actor: UserActor, message_id: str, emoji: str) -> Reaction:
    """Take a reaction back, if it is there."""
    return reactions.remove(actor, message_id, emoji)

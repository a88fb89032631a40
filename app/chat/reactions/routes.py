from ...core.actors import UserActor
from ...core.shapes import Created
from ...http.routing import Routes
from . import actions
from .shapes import Reaction

routes = Routes("reactions", listed_under="messages")


@routes.put("/messages/<message_id>/reactions/<emoji>")
def add_reaction(actor: UserActor, message_id: str, emoji: str) -> Created[Reaction]:
    """React to a message."""
    return actions.add(actor, message_id, emoji)


@routes.delete("/messages/<message_id>/reactions/<emoji>")
def remove_reaction(actor: UserActor, message_id: str, emoji: str) -> Reaction:
    """Take a reaction back, if it is there."""
    return actions.remove(actor, message_id, emoji)

from ...core.actors import UserActor
from ...core.names import ConversationRef
from ...http.routing import Routes
from . import actions
from .shapes import NewReadMark, ReadMark

routes = Routes("read_marks", listed_under="messages")


@routes.put("/conversations/<conversation>/read", skips_flask=True)
def mark_read(actor: UserActor, conversation: ConversationRef, body: NewReadMark) -> ReadMark:
    """Move the caller's read mark forward.

    An older mark is ignored. The reply says where the mark now is.
    """
    return actions.mark_read(actor, conversation, body.message_id)

from ..actions import hooks
from ..core.actors import TenantActor
from ..core.hooks import HookPage, HookWithUrl, NewHook
from ..core.names import ConversationRef
from ..core.shapes import Created, ListQuery
from ..queries import hooks as stored
from . import links
from .routing import Routes

routes = Routes("hooks")


@routes.post("/conversations/<conversation>/hooks")
def create_hook(
    actor: TenantActor, conversation: ConversationRef, body: NewHook, key: str | None
) -> Created[HookWithUrl]:
    """Create a Slack-compatible incoming hook.

    Whoever has its `url` can post Slack's JSON to it, and needs no other credential. One that a
    user makes spends that user's rate limit, and ends when they leave the group or are disabled.
    """
    return hooks.create(actor, conversation, body, key, links.origin())


@routes.get("/conversations/<conversation>/hooks")
def list_hooks(actor: TenantActor, conversation: ConversationRef, query: ListQuery) -> HookPage:
    """List a group's incoming hooks, with their last use."""
    return stored.page(actor, conversation, query)


@routes.delete("/conversations/<conversation>/hooks/<hook_id>")
def delete_hook(actor: TenantActor, conversation: ConversationRef, hook_id: str) -> None:
    """Delete an incoming hook. Its messages stay."""
    hooks.remove(actor, conversation, hook_id)

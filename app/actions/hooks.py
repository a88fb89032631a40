"""Incoming hooks. Each posts as a bot of its own, which is a member like any other."""

import secrets

from msgspec.structs import asdict

from ..core.actors import TenantActor
from ..core.credentials import CredentialKind
from ..core.hooks import HookWithUrl, NewHook
from ..core.names import ConversationRef
from ..core.shapes import Created
from ..queries import hooks
from ..queries.members import find as find_member
from . import credentials, members, users
from .idempotency import Attempt
from .log import changing


def create(
    actor: TenantActor, ref: ConversationRef, wanted: NewHook, key: str | None, origin: str
) -> Created[HookWithUrl]:
    with changing(actor.tenant_id) as change:
        group_id = hooks.managed_group(change.connection, actor, ref)
        attempt = Attempt(actor, key, ("create hook", group_id, wanted))
        id_, url = attempt.earlier_result(change.connection), None
        if id_ is None:
            bot = users.upsert(change, f"hook:{secrets.token_hex(8)}", "bot", name=wanted.name)
            members.bring_in(change, actor, group_id, bot.external_id)
            id_, secret = credentials.issue(
                change.connection,
                CredentialKind.HOOK,
                tenant_id=actor.tenant_id,
                user_id=bot.id,
                conversation_id=group_id,
                name=wanted.name,
            )
            url = f"{origin}/hooks/{secret}"
            attempt.record(change.connection, actor.tenant_id, id_)
        hook = hooks.by_id(change.connection, actor.tenant_id, group_id, id_)
    return Created(HookWithUrl(**asdict(hook), url=url), is_new=url is not None)


def remove(actor: TenantActor, ref: ConversationRef, hook_id: str) -> None:
    """The bot stays a user, so that its messages keep their sender's name."""
    with changing(actor.tenant_id) as change:
        group_id = hooks.managed_group(change.connection, actor, ref)
        hook = hooks.by_id(change.connection, actor.tenant_id, group_id, hook_id)
        credentials.revoke(change, hook.id)
        if bot := find_member(change.connection, actor.tenant_id, group_id, hook.user_id):
            members.put_out(change, group_id, bot)

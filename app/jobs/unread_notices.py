"""Logs `message:unread` as it falls due. Every web process runs it."""

from contextlib import suppress

from ..actions import unread_notices
from ..core.errors import NotFound, Unavailable
from ..infra.loops import repeat


def start() -> None:
    repeat(log_due, every=5)


def log_due() -> None:
    """A batch for each tenant in turn, so that one with a backlog delays no other."""
    waiting = unread_notices.due_tenants()
    while waiting:
        tenant_id = waiting.pop(0)
        with suppress(NotFound, Unavailable):  # it was deleted, or it waits for next time
            if unread_notices.log_batch(tenant_id):
                waiting.append(tenant_id)

"""Logs `message:unread` as it falls due. Every web process runs it."""

from ...infra import turns
from ...infra.tenant_jobs import TenantJob
from .. import unread_notices


def start() -> None:
    TenantJob("check for unread messages", _log_due).start(unread_notices.due_tenants, every=5)


def _log_due(tenant_id: str) -> None:
    while unread_notices.log_batch(tenant_id):
        turns.end_turn()

"""Idempotency keys for the POSTs that create something other than a message."""

import hashlib
from datetime import timedelta
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, func, insert, select

from ..core.actors import Actor, TenantActor, UserActor
from ..core.errors import IdempotencyConflict
from ..core.names import quoted
from ..models.idempotency import IdempotencyRow

KEPT_FOR = timedelta(hours=24)
IS_EXPIRED = IdempotencyRow.created_at < func.now() - KEPT_FOR


class Attempt(NamedTuple):
    """One try at a request. Use it under the lock, so that a racing retry waits for the first."""

    actor: Actor
    idempotency_key: str | None
    request: object  # the operation and all of its arguments

    def earlier_result(self, connection: Connection) -> str | None:
        """The id of what an earlier try created."""
        if self.idempotency_key is None:
            return None
        is_mine = [
            IdempotencyRow.caller == self._caller(),
            IdempotencyRow.key == self.idempotency_key,
        ]
        if isinstance(self.actor, TenantActor):
            is_mine.append(IdempotencyRow.tenant_id == self.actor.tenant_id)
        connection.execute(delete(IdempotencyRow).where(*is_mine, IS_EXPIRED))
        earlier = connection.execute(select(IdempotencyRow).where(*is_mine)).first()
        if earlier is None:
            return None
        if earlier.request_hash != self._hash():
            raise IdempotencyConflict(
                f"The key {quoted(self.idempotency_key)} was used for a different request. "
                "Use a new key for each."
            )
        return str(earlier.resource_id)

    def record(self, connection: Connection, tenant_id: str, resource_id: str) -> None:
        if self.idempotency_key is not None:
            connection.execute(
                insert(IdempotencyRow).values(
                    tenant_id=tenant_id,
                    caller=self._caller(),
                    key=self.idempotency_key,
                    request_hash=self._hash(),
                    resource_id=resource_id,
                )
            )

    def _caller(self) -> str:
        if isinstance(self.actor, UserActor):
            return self.actor.id
        return "backend" if isinstance(self.actor, TenantActor) else "admin"

    def _hash(self) -> bytes:
        return hashlib.sha256(msgspec.json.encode(self.request, order="sorted")).digest()

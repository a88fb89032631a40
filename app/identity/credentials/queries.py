from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, or_, select, text

from ...core.actors import Actor, BackendActor, UserActor
from ...infra.postgres.database import database
from ...models.credentials import CredentialRow
from .shapes import CredentialKind

IS_CURRENT = or_(CredentialRow.expires_at.is_(None), CredentialRow.expires_at > func.now())

_CURRENT = select(CredentialRow).where(CredentialRow.id == bindparam("id"), IS_CURRENT)
_OF_KIND = (
    select(CredentialRow)
    .where(CredentialRow.tenant_id == bindparam("tenant"), CredentialRow.kind == bindparam("kind"))
    .where(IS_CURRENT)
    .order_by(CredentialRow.created_at.desc())
)
_ENDED = text("""
    SELECT id FROM unnest(CAST(:tenants AS uuid[])) AS held (id) WHERE NOT EXISTS (
        SELECT FROM tenants t WHERE t.id = held.id AND t.deleted_at IS NULL AND NOT t.disabled)
    UNION ALL
    SELECT id FROM users
    WHERE tenant_id = ANY(CAST(:tenants AS uuid[])) AND disabled
      AND id = ANY(CAST(:users AS uuid[]))
    UNION ALL
    SELECT id FROM unnest(CAST(:credentials AS uuid[])) AS held (id) WHERE NOT EXISTS (
        SELECT FROM credentials c WHERE c.id = held.id AND coalesce(c.expires_at > now(), true))
""")
_LAST_DISABLED = text("""
    SELECT id, last_disabled_at FROM tenants
    WHERE id = ANY(CAST(:tenants AS uuid[])) AND last_disabled_at IS NOT NULL
    UNION ALL
    SELECT id, last_disabled_at FROM users
    WHERE tenant_id = ANY(CAST(:tenants AS uuid[])) AND last_disabled_at IS NOT NULL
      AND id = ANY(CAST(:users AS uuid[]))
""")


def current(connection: Connection, credential_id: str) -> Row[Any] | None:
    return connection.execute(_CURRENT, {"id": credential_id}).first()


def current_of_kind(connection: Connection, tenant_id: str, kind: CredentialKind) -> list[Row[Any]]:
    """Newest first."""
    return list(connection.execute(_OF_KIND, {"tenant": tenant_id, "kind": kind}))


def ended(actors: Collection[Actor]) -> set[str]:
    """The ids of the tenants, users and credentials behind these actors that are no longer good."""
    held: dict[str, set[str]] = {
        "tenants": {a.tenant_id for a in actors if isinstance(a, BackendActor | UserActor)},
        "users": {a.id for a in actors if isinstance(a, UserActor)},
        "credentials": {a.grant.credential_id for a in actors if a.grant.credential_id},
    }
    # Array literals: adapting 10,000 ids one by one would stall the process.
    parameters = {name: "{" + ",".join(ids) + "}" for name, ids in held.items()}
    with database.connect("hub") as connection:
        ids = set(connection.scalars(_ENDED, parameters))
        times = {id_: at.timestamp() for id_, at in connection.execute(_LAST_DISABLED, parameters)}
    # Someone may have been disabled and enabled again between two of these checks.
    return ids | {
        actor.id
        for actor in actors
        if isinstance(actor, UserActor)
        and actor.last_disabled_at < max(times.get(actor.id, 0), times.get(actor.tenant_id, 0))
    }

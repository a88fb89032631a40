from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from ..core.actors import BackendActor
from ..core.errors import NotFound
from ..core.keys import Jwks
from ..infra.database import database
from ..models.identity_providers import IdentityProviderRow
from ..models.tenants import TenantRow


def get(actor: BackendActor) -> Jwks:
    with database.connect() as connection:
        row = find(connection, actor.tenant_id)
    if row is None:
        raise NotFound("This tenant has no JWKS. Set one with PUT /v1/jwks.")
    return Jwks(url=row.url, issuer=row.issuer, audience=row.audience)


def find(connection: Connection, tenant_id: str) -> Row[Any] | None:
    return connection.execute(select(IdentityProviderRow).filter_by(tenant_id=tenant_id)).first()


def for_token(
    connection: Connection, issuer: str, audiences: Sequence[str], slug: str | None
) -> Row[Any] | None:
    """The oldest that matches, so that no tenant can draw another's users away by registering
    a second audience that their tokens happen to have.
    """
    statement = (
        select(IdentityProviderRow)
        .join(TenantRow, TenantRow.id == IdentityProviderRow.tenant_id)
        .where(IdentityProviderRow.issuer == issuer, IdentityProviderRow.audience.in_(audiences))
        .order_by(IdentityProviderRow.created_at)
    )
    if slug is not None:
        statement = statement.where(TenantRow.slug == slug)
    return connection.execute(statement).first()

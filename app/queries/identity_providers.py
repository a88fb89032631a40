from typing import Any

from sqlalchemy import Connection, Row, select

from ..core.actors import BackendActor
from ..core.errors import NotFound
from ..core.keys import Jwks
from ..core.tokens import Addressing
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
    connection: Connection, token: Addressing, named_tenant: str | None
) -> Row[*tuple[Any, ...]] | None:
    """Of those that match, the one that the token or else the request names, or else the oldest.

    So no tenant can draw another's users away by registering a second audience that their tokens
    happen to have.
    """
    matching = connection.execute(
        select(IdentityProviderRow, TenantRow.slug)
        .join(TenantRow, TenantRow.id == IdentityProviderRow.tenant_id)
        .where(IdentityProviderRow.issuer == token.issuer)
        .where(IdentityProviderRow.audience.in_(token.audiences))
        .order_by(IdentityProviderRow.created_at)
    ).all()
    claimed = (row for row in matching if row.slug == token.tenant)
    named = (row for row in matching if named_tenant in (None, row.slug))
    return next(claimed, None) or next(named, None)

"""What the tables share. Alembic owns the schema; a test keeps these models equal to it."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import DateTime, ForeignKey, ForeignKeyConstraint, Index, Text, Uuid, func, text
from sqlalchemy.orm import DeclarativeBase, mapped_column, registry

from ..core.names import ExternalId, UserId

# Ids stay text in Python: UUID objects cost more to build than a send can spare.
ID = Uuid(as_uuid=False)

Id = Annotated[str, mapped_column(ID)]
PrimaryId = Annotated[str, mapped_column(ID, primary_key=True)]
TenantPrimaryId = Annotated[
    str, mapped_column(ID, ForeignKey("tenants.id", ondelete="CASCADE"), primary_key=True)
]
UserRef = Annotated[UserId, mapped_column(ID)]
UserPrimaryId = Annotated[UserId, mapped_column(ID, primary_key=True)]
Now = Annotated[datetime, mapped_column(server_default=func.clock_timestamp())]


class Base(DeclarativeBase):
    registry = registry(
        type_annotation_map={str: Text, ExternalId: Text, datetime: DateTime(timezone=True)}
    )


db = SQLAlchemy(model_class=Base)

if TYPE_CHECKING:
    Model = Base
else:
    Model = db.Model


def belongs_to(table: str, column: str) -> ForeignKeyConstraint:
    """A reference that cannot leave its tenant."""
    return ForeignKeyConstraint(
        ["tenant_id", column], [f"{table}.tenant_id", f"{table}.id"], ondelete="CASCADE"
    )


def lookup(name: str, column: str, *more: str, **options: Any) -> Index:
    """An index within a tenant that only a query on `column` can use.

    While a table is nearly empty, every index that starts with `tenant_id` looks equally good. A
    function or a foreign key keeps the plan that it makes then, and a wrong one reads the tenant.
    """
    is_constrained = text(f"{column} IS NOT NULL")
    return Index(name, "tenant_id", column, *more, postgresql_where=is_constrained, **options)

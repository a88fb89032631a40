import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Row, update
from sqlalchemy.dialects.postgresql import insert

from ...core.actors import BackendActor, TenantActor, UserKind
from ...core.errors import Unavailable
from ...core.metadata import pack_metadata
from ...core.names import OPERATOR_PREFIX, check_own_user_id, check_user_id, hash_erased_id
from ...core.signals import Signal
from ...log.changes import Change, changing
from ...models.users import UserRow
from .. import disabling
from . import queries
from .shapes import User, UserChange

# After the commit, with the tenant's id and both of the user's.
was_disabled: Signal[[str, str, str]] = Signal()


def put(actor: BackendActor, user_id: str, wanted: UserChange) -> User:
    check_own_user_id(user_id)
    fields = wanted.given()
    disabled = fields.pop("disabled", None)
    if "metadata" in fields:
        fields["metadata"] = pack_metadata(fields["metadata"])
    with changing(actor.tenant_id) as change:
        erased = {"tenant_id": actor.tenant_id, "erased_id_hash": hash_erased_id(user_id)}
        change.connection.execute(update(UserRow).filter_by(**erased).values(erased_id_hash=None))
        row = upsert(change, user_id, **fields)
        if disabled not in (None, row.disabled):
            row = disabling.switch_user(change, row.id, disabled=disabled)
        if row.disabled:
            change.revoke(row.id)
    if row.disabled:
        with suppress(Unavailable):  # their presence then expires by itself
            was_disabled.send(actor.tenant_id, row.id, user_id)
    return queries.shape(row)


def upsert(change: Change, user_id: str, kind: UserKind = "person", **fields: Any) -> Row[Any]:
    """The user, created as `kind` if they are new, with `fields` set."""
    row = _create_missing(change, [user_id], kind)[user_id]
    if all(getattr(row, name) == value for name, value in fields.items()):
        return row
    statement = update(UserRow).where(UserRow.tenant_id == change.tenant_id, UserRow.id == row.id)
    values = {UserRow.__table__.c[name]: value for name, value in fields.items()}
    return change.connection.execute(statement.values(values).returning(UserRow)).one()


def named_by(change: Change, actor: TenantActor, user_ids: Sequence[str]) -> dict[str, str]:
    """Relay's own ids for users whom a caller brings in. Only the backend makes new ones."""
    if isinstance(actor, BackendActor):
        rows = _create_missing(change, [check_own_user_id(id_) for id_ in user_ids], "person")
    else:
        rows = queries.find(change.connection, change.tenant_id, list(map(check_user_id, user_ids)))
        for user_id in user_ids:
            # An operator joins a conversation only by starting it.
            is_other_operator = user_id.startswith(OPERATOR_PREFIX) and user_id != actor.user_id
            if user_id not in rows or rows[user_id].erased_at or is_other_operator:
                raise queries.not_found(user_id)
    return {user_id: rows[user_id].id for user_id in user_ids}


def _create_missing(change: Change, user_ids: Sequence[str], kind: UserKind) -> dict[str, Row[Any]]:
    rows = queries.find(change.connection, change.tenant_id, user_ids)
    new = [
        {"tenant_id": change.tenant_id, "id": str(uuid.uuid4()), "external_id": id_, "kind": kind}
        for id_ in dict.fromkeys(user_ids)
        if id_ not in rows
    ]
    if new:
        queries.check_not_erased(
            change.connection, change.tenant_id, [row["external_id"] for row in new]
        )
        created = change.connection.execute(insert(UserRow).returning(UserRow), new)
        rows.update((row.external_id, row) for row in created)
    return rows

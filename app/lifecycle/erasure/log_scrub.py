"""Takes erased users' ids out of the log. Events keep their places: a client may hold one as its
cursor.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import msgspec
from sqlalchemy import Row, text

from ...core.names import ERASED_PREFIX, LOWEST_ID
from ...infra import turns
from ...infra.postgres import batching
from ...infra.postgres.database import database
from ...infra.postgres.planning import among, rows_among
from ...log import event_types
from ...log.changes import changing
from ...log.events import EVERYONE, encode
from ..leases import TenantLease

# For this long, `user:deleted` tells a reader who was away whom to forget.
ID_KEPT_FOR = timedelta(days=30)

_PAGE_SIZE = 1000
# Saving progress takes the tenant's lock, and only spares a little reading after a crash.
_PAGES_BETWEEN_SAVES = 50

# The page's last row comes too, so that the search can move past it.
_PAGE = text("""
    WITH page AS (
        SELECT id, type, data FROM events
        WHERE tenant_id = :tenant AND id > :after AND id < :before ORDER BY id LIMIT :limit)
    SELECT * FROM page WHERE data IS NOT NULL OR id = (SELECT id FROM page ORDER BY id DESC LIMIT 1)
    ORDER BY id
""")
_SET_DATA = text(f"""
    UPDATE events SET data = (CAST(:data AS text[]))[array_position(CAST(:ids AS uuid[]), id)]
    WHERE {rows_among("events")}
""")  # noqa: S608
_SAVE_PLACE = text(f"""
    UPDATE erasures SET scrubbed_through = greatest(scrubbed_through, :after)
    WHERE {rows_among("erasures", "user_id")}
""")  # noqa: S608
_HOLDS_OLD_ID = f"""
    to_user = '{EVERYONE}' AND type = 'user:deleted' AND created_at < now() - :kept_for
    AND NOT starts_with(CAST(data AS json) ->> 'userId', '{ERASED_PREFIX}')
"""
_TENANTS_WITH_OLD_IDS = text(f"""
    SELECT t.id FROM tenants t, LATERAL (
        SELECT FROM events WHERE tenant_id = t.id AND (to_user, id) > ('{EVERYONE}', '{LOWEST_ID}')
        AND to_user IS NOT NULL AND {_HOLDS_OLD_ID} ORDER BY to_user, id LIMIT 1) found
    WHERE t.deleted_at IS NULL
""")  # noqa: S608
_FORGET_OLD_IDS = text(f"""
    UPDATE events
    SET data = '{{"userId":"{ERASED_PREFIX}' || replace(CAST(id AS text), '-', '') || '"}}'
    WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM events WHERE tenant_id = :tenant AND {_HOLDS_OLD_ID}
        ORDER BY id LIMIT :limit))
""")  # noqa: S608


def replace_ids(lease: TenantLease, erasures: Sequence[Row[Any]]) -> None:
    """Replaces all the erased ids in one pass over the log. `erasures` are in log order."""
    by_former_id = defaultdict(list)
    for erasure in erasures:
        by_former_id[erasure.former_id].append(erasure)
    bounds = {"tenant": lease.tenant_id, "before": erasures[-1].event_id, "limit": _PAGE_SIZE}
    reached = min(erasure.scrubbed_through for erasure in erasures)
    for number, page in enumerate(batching.pages(_PAGE, bounds, after=reached), start=1):
        changed = {e.id: data for e in page if (data := _scrubbed(e, by_former_id)) != e.data}
        if changed:
            with lease.changing() as change:
                parameters = {**among(lease.tenant_id, changed), "data": list(changed.values())}
                change.connection.execute(_SET_DATA, parameters)
        reached = page[-1].id
        if number % _PAGES_BETWEEN_SAVES == 0:
            _save_place(lease, erasures, reached)
        turns.end_turn()
    _save_place(lease, erasures, reached)


def tenants_with_old_ids() -> list[str]:
    with database.connect("bulk") as connection:
        return list(connection.scalars(_TENANTS_WITH_OLD_IDS, {"kept_for": ID_KEPT_FOR}))


def forget_old_ids(tenant_id: str) -> None:
    """Takes the id out of old `user:deleted` events. They stay, and tell readers to reload."""
    parameters = {"tenant": tenant_id, "kept_for": ID_KEPT_FOR, "limit": _PAGE_SIZE}

    def forget_batch() -> int:
        with changing(tenant_id) as change:
            return change.connection.execute(_FORGET_OLD_IDS, parameters).rowcount

    turns.finish(batching.until_done(forget_batch, _PAGE_SIZE))


def _save_place(lease: TenantLease, erasures: Sequence[Row[Any]], reached: str) -> None:
    users = among(lease.tenant_id, [erasure.user_id for erasure in erasures])
    with lease.changing() as change:
        change.connection.execute(_SAVE_PLACE, users | {"after": reached})


def _scrubbed(event: Row[Any], by_former_id: dict[str, list[Row[Any]]]) -> str | None:
    packed: str | None = event.data
    type_ = event_types.of_logged(event.type)
    if packed is None or type_.on_erasure == "keep":
        return packed

    def renamed(value: Any) -> Any:
        if isinstance(value, list):
            # Sorted again, or a stand-in's place would tell something of the id.
            ids = [renamed(external_id) for external_id in value]
            return value if ids == value else sorted(ids, key=str)
        # After an erasure the same id can name a new user, who may have been erased too.
        erasures = by_former_id.get(value, ()) if isinstance(value, str) else ()
        return next((each.stand_in for each in erasures if each.event_id > event.id), value)

    data = msgspec.json.decode(packed)
    if not isinstance(data, dict):
        return packed  # a newer release's event
    new = data | {field: renamed(data[field]) for field in type_.user_fields if field in data}
    if new == data:
        return packed
    return None if type_.on_erasure == "blank" else bytes(encode(new)).decode()

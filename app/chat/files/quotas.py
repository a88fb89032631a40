"""Whether a file fits in what its uploader and their tenant may store."""

from sqlalchemy import Connection, text

from ...core.actors import UserActor
from ...core.capacity import MIB
from ...core.errors import QuotaExceeded
from ...infra.environment import settings

# So that empty files are not free. The triggers that keep `storage_usage` count the same.
_LEAST_BYTES = 4096

# Only one of the uploads that share an idempotency key is kept, so they count as one.
_USED = text("""
    SELECT
        (SELECT coalesce(sum(bytes), 0) FROM storage_usage
         WHERE tenant_id = :tenant AND holder_id = :user) - other_tries,
        (SELECT coalesce(sum(bytes), 0) FROM storage_usage
         WHERE tenant_id = :tenant AND holder_id = :tenant) - other_tries
    FROM (
        SELECT coalesce(sum(greatest(size, :least)), 0) FROM attachments
        WHERE tenant_id = :tenant AND upload_key = :upload_key AND NOT is_discarded
    ) AS tries (other_tries)
""")


def upload_key(actor: UserActor, idempotency_key: str | None) -> str | None:
    """Includes the user's id, since two users may choose the same idempotency key."""
    return idempotency_key and f"{actor.id} {idempotency_key}"


def check_room(
    connection: Connection, actor: UserActor, size: int, idempotency_key: str | None
) -> None:
    """The check is exact under the tenant's lock, which every upload takes to add its row."""
    parameters = {
        "tenant": actor.tenant_id,
        "user": actor.id,
        "upload_key": upload_key(actor, idempotency_key),
        "least": _LEAST_BYTES,
    }
    by_user, by_tenant = connection.execute(_USED, parameters).one()
    size = max(size, _LEAST_BYTES)
    user_mb, tenant_mb = settings().max_user_storage_mb, settings().max_tenant_storage_mb
    if by_user + size > user_mb * MIB:
        raise QuotaExceeded(
            f"Your files may take {user_mb:,} MiB in all, and this one does not fit. Delete "
            "messages that have files, or ask for RELAY_MAX_USER_STORAGE_MB to be raised. A file "
            "that was never sent counts for 24 hours."
        )
    if by_tenant + size > tenant_mb * MIB:
        raise QuotaExceeded(
            f"This tenant's files may take {tenant_mb:,} MiB in all, and this one does not fit. "
            "Delete messages that have files, or ask for RELAY_MAX_TENANT_STORAGE_MB to be raised."
        )

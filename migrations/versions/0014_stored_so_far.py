"""Counts the attachments that are older than the triggers, and indexes uploads under way."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    with op.get_context().autocommit_block():
        # One snapshot sees both tables, and later changes only add to the sum. So adding the
        # difference is exact, stops no upload and is safe to repeat.
        op.execute("""
            INSERT INTO storage_usage (tenant_id, holder_id, bytes)
            SELECT tenant_id, holder_id, bytes
            FROM (
                SELECT tenant_id, holder_id, sum(bytes) AS bytes
                FROM (
                    SELECT tenant_id, holder_id, greatest(size, 4096) AS bytes
                    FROM attachments, unnest(ARRAY[tenant_id, uploader_id]) AS holder_id
                    WHERE NOT is_discarded
                    UNION ALL
                    SELECT tenant_id, holder_id, -bytes FROM storage_usage) parts
                GROUP BY tenant_id, holder_id) uncounted
            JOIN tenants ON tenants.id = tenant_id
            WHERE bytes <> 0
            FOR KEY SHARE OF tenants
        """)
        op.execute("""
            CREATE INDEX CONCURRENTLY IF NOT EXISTS attachments_by_upload_key
            ON attachments (tenant_id, upload_key) WHERE upload_key IS NOT NULL
        """)

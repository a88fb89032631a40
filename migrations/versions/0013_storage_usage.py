"""What each user's and each tenant's attachments take, kept by triggers under any release."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE storage_usage (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            holder_id uuid NOT NULL,
            id uuid NOT NULL DEFAULT gen_random_uuid(),
            bytes bigint NOT NULL,
            PRIMARY KEY (tenant_id, holder_id, id)
        ) WITH (vacuum_truncate = false);

        ALTER TABLE attachments ADD upload_key text;

        -- Its argument selects the changed rows, with a sign. It waits for no row of
        -- storage_usage: the sweeper takes no tenant's lock, and could deadlock with a deletion.
        CREATE FUNCTION relay_count_storage() RETURNS trigger LANGUAGE plpgsql
        SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
        DECLARE
            change record;
        BEGIN
            FOR change IN EXECUTE format('
                SELECT tenant_id, holder_id,
                    sum(sign * greatest(size, 4096) * (NOT is_discarded)::int) AS bytes
                FROM (%s) changed, unnest(ARRAY[tenant_id, uploader_id]) AS holder_id
                GROUP BY tenant_id, holder_id', TG_ARGV[0])
            LOOP
                -- A deleted row always merges, so nothing is left of one who has no files.
                CONTINUE WHEN change.bytes = 0 AND TG_OP <> 'DELETE';
                CONTINUE WHEN NOT EXISTS (SELECT FROM tenants WHERE id = change.tenant_id);
                WITH merged AS (
                    DELETE FROM storage_usage WHERE ctid = ANY(ARRAY(
                        SELECT ctid FROM storage_usage
                        WHERE tenant_id = change.tenant_id AND holder_id = change.holder_id
                        FOR UPDATE SKIP LOCKED))
                    RETURNING bytes)
                INSERT INTO storage_usage (tenant_id, holder_id, bytes)
                SELECT change.tenant_id, change.holder_id, total
                FROM (SELECT change.bytes + coalesce(sum(bytes), 0) FROM merged) AS added (total)
                WHERE total <> 0;
            END LOOP;
            RETURN NULL;
        END $$;

        CREATE TRIGGER count_added AFTER INSERT ON attachments REFERENCING NEW TABLE AS added
            EXECUTE FUNCTION relay_count_storage('SELECT 1 AS sign, * FROM added');
        CREATE TRIGGER count_removed AFTER DELETE ON attachments REFERENCING OLD TABLE AS removed
            EXECUTE FUNCTION relay_count_storage('SELECT -1 AS sign, * FROM removed');
        CREATE TRIGGER count_changed AFTER UPDATE ON attachments
            REFERENCING OLD TABLE AS removed NEW TABLE AS added
            EXECUTE FUNCTION relay_count_storage(
                'SELECT 1 AS sign, * FROM added UNION ALL SELECT -1, * FROM removed');
    """)

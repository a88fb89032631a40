"""The archive, retention schedules and erasure."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE tenants
            ADD archive_after_days integer,
            ADD delete_after_days integer,
            ADD retained_at timestamptz;
        ALTER TABLE conversations ADD archived_until timestamptz;
        ALTER TABLE events ADD among uuid[];
        CREATE INDEX events_after_sending ON events (tenant_id, message_id) WHERE message_id <> id;
        ALTER TABLE users ADD erased_at timestamptz, ADD erased_id_hash bytea;
        CREATE UNIQUE INDEX users_by_erased_id ON users (tenant_id, erased_id_hash)
            WHERE erased_id_hash IS NOT NULL;

        CREATE TABLE leases (
            tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
            holder uuid NOT NULL,
            purpose text NOT NULL,
            expires_at timestamptz NOT NULL
        );

        CREATE TABLE erasures (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            user_id uuid NOT NULL,
            former_id text NOT NULL,
            event_id uuid NOT NULL,
            scrubbed_through uuid NOT NULL,
            owned uuid[] NOT NULL,
            PRIMARY KEY (tenant_id, user_id)
        );

        CREATE TABLE segments (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            id uuid NOT NULL,
            state text NOT NULL CHECK (state IN ('live', 'stale', 'loose')),
            digest bytea NOT NULL,
            message_count integer NOT NULL,
            first_message_id uuid NOT NULL,
            oldest_at timestamptz NOT NULL,
            user_ids uuid[] NOT NULL,
            conversation_ids uuid[] NOT NULL,
            PRIMARY KEY (tenant_id, id)
        );
        CREATE INDEX segments_to_tidy ON segments (tenant_id) WHERE state <> 'live';
    """)

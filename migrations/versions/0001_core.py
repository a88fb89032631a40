"""Tenants, users, credentials, conversations, messages and the log."""

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE tenants (
            id uuid PRIMARY KEY,
            slug text UNIQUE,
            directory text NOT NULL DEFAULT 'open' CHECK (directory IN ('open', 'closed')),
            disabled boolean NOT NULL DEFAULT false,
            floor uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000',
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            deleted_at timestamptz
        );

        CREATE TABLE operators (
            id text PRIMARY KEY,
            name text,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp()
        );

        CREATE TABLE users (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            id uuid NOT NULL,
            external_id text NOT NULL,
            name text,
            kind text NOT NULL DEFAULT 'person' CHECK (kind IN ('person', 'bot', 'operator')),
            disabled boolean NOT NULL DEFAULT false,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            PRIMARY KEY (tenant_id, id)
        );
        CREATE UNIQUE INDEX users_by_external_id ON users (tenant_id, external_id)
            WHERE external_id IS NOT NULL;
        CREATE INDEX users_operators ON users (external_id) WHERE kind = 'operator';

        CREATE TABLE credentials (
            id uuid PRIMARY KEY,
            tenant_id uuid REFERENCES tenants ON DELETE CASCADE,
            operator_id text REFERENCES operators ON DELETE CASCADE,
            user_id uuid,
            kind text NOT NULL,
            name text,
            secret_hash bytea UNIQUE,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            expires_at timestamptz,
            last_used_at timestamptz,
            FOREIGN KEY (tenant_id, user_id) REFERENCES users ON DELETE CASCADE,
            CHECK ((tenant_id IS NULL) <> (operator_id IS NULL))
        );
        CREATE INDEX credentials_by_kind ON credentials (tenant_id, kind);
        CREATE INDEX credentials_by_user ON credentials (tenant_id, user_id);
        CREATE INDEX credentials_by_expiry ON credentials (expires_at);

        CREATE TABLE conversations (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            id uuid NOT NULL,
            kind text NOT NULL CHECK (kind IN ('group', 'direct')),
            title text,
            slug text,
            low_user_id uuid,
            high_user_id uuid,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            deleted_at timestamptz,
            PRIMARY KEY (tenant_id, id),
            CHECK (low_user_id < high_user_id)
        );
        CREATE UNIQUE INDEX conversations_by_slug ON conversations (tenant_id, slug)
            WHERE slug IS NOT NULL;
        CREATE UNIQUE INDEX conversations_by_pair
            ON conversations (tenant_id, low_user_id, high_user_id) WHERE low_user_id IS NOT NULL;
        CREATE INDEX conversations_to_purge ON conversations (deleted_at)
            WHERE deleted_at IS NOT NULL;

        CREATE TABLE conversation_members (
            tenant_id uuid NOT NULL,
            conversation_id uuid NOT NULL,
            user_id uuid NOT NULL,
            role text NOT NULL DEFAULT 'member' CHECK (role IN ('owner', 'member')),
            joined_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            joined_event_id uuid NOT NULL,
            last_read_message_id uuid,
            PRIMARY KEY (tenant_id, conversation_id, user_id),
            FOREIGN KEY (tenant_id, conversation_id) REFERENCES conversations ON DELETE CASCADE,
            FOREIGN KEY (tenant_id, user_id) REFERENCES users ON DELETE CASCADE
        );
        CREATE INDEX members_by_user ON conversation_members (tenant_id, user_id, conversation_id)
            WHERE user_id IS NOT NULL;
        CREATE UNIQUE INDEX members_one_owner ON conversation_members (tenant_id, conversation_id)
            WHERE role = 'owner';

        CREATE TABLE messages (
            tenant_id uuid NOT NULL,
            id uuid NOT NULL,
            conversation_id uuid NOT NULL,
            sender_id uuid NOT NULL,
            client_id text NOT NULL,
            request_hash bytea NOT NULL,
            body text NOT NULL
                CONSTRAINT messages_body_length CHECK (char_length(body) BETWEEN 1 AND 4000),
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            read_at timestamptz,
            PRIMARY KEY (tenant_id, id),
            FOREIGN KEY (tenant_id, conversation_id) REFERENCES conversations ON DELETE CASCADE,
            FOREIGN KEY (tenant_id, sender_id) REFERENCES users ON DELETE CASCADE
        );
        CREATE UNIQUE INDEX messages_by_key ON messages (tenant_id, sender_id, client_id)
            WHERE sender_id IS NOT NULL;
        CREATE INDEX messages_history ON messages (tenant_id, conversation_id, id)
            INCLUDE (sender_id);

        CREATE TABLE events (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            id uuid NOT NULL,
            type text NOT NULL,
            conversation_id uuid,
            to_members boolean NOT NULL DEFAULT false,
            to_user uuid,
            to_backend boolean NOT NULL DEFAULT true,
            message_id uuid,
            data text,
            joins uuid[],
            leaves uuid[],
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            PRIMARY KEY (tenant_id, id)
        );
        CREATE INDEX events_to_members ON events (tenant_id, conversation_id, id) WHERE to_members;
        CREATE INDEX events_to_user ON events (tenant_id, to_user, id) WHERE to_user IS NOT NULL;

        CREATE TABLE idempotency_keys (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            caller text NOT NULL,
            key text NOT NULL,
            request_hash bytea NOT NULL,
            resource_id uuid NOT NULL,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            PRIMARY KEY (tenant_id, caller, key)
        );
        CREATE INDEX idempotency_by_age ON idempotency_keys (created_at);
        CREATE UNIQUE INDEX idempotency_of_admin ON idempotency_keys (key) WHERE caller = 'admin';

        -- A tenant that is missing from the statistics is taken to have one row, and a join of
        -- its users and members then compares every pair. Without them, each is taken to have 0.5%.
        ALTER TABLE users ALTER tenant_id SET STATISTICS 0;
        ALTER TABLE conversation_members ALTER tenant_id SET STATISTICS 0;
        -- Here a large tenant's true size matters, so a new one has to be noticed early instead.
        ALTER TABLE messages SET (autovacuum_analyze_scale_factor = 0.01);
        ALTER TABLE events SET (autovacuum_analyze_scale_factor = 0.01);
    """)

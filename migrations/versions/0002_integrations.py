"""Incoming hooks, outgoing webhooks, unread notices and identity providers."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE tenants ADD unread_after_seconds integer NOT NULL DEFAULT 300;

        ALTER TABLE credentials
            ADD conversation_id uuid,
            ADD FOREIGN KEY (tenant_id, conversation_id)
                REFERENCES conversations (tenant_id, id) ON DELETE CASCADE;
        CREATE INDEX credentials_by_conversation ON credentials (tenant_id, conversation_id)
            WHERE conversation_id IS NOT NULL;

        CREATE TABLE identity_providers (
            tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
            credential_id uuid NOT NULL UNIQUE REFERENCES credentials ON DELETE CASCADE,
            url text NOT NULL,
            issuer text NOT NULL,
            audience text NOT NULL,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            UNIQUE (issuer, audience)
        );

        CREATE TABLE webhooks (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            id uuid NOT NULL,
            url text NOT NULL,
            types text[],
            disabled boolean NOT NULL DEFAULT false,
            cursor uuid NOT NULL,
            lease uuid,
            due_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            failures integer NOT NULL DEFAULT 0,
            last_error text,
            last_error_at timestamptz,
            last_delivered_at timestamptz,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            PRIMARY KEY (tenant_id, id)
        );

        CREATE TABLE unread_scans (
            tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
            cursor uuid NOT NULL
        );
    """)

"""Attachments, and messages that are files alone."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE attachments (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            id uuid NOT NULL,
            conversation_id uuid NOT NULL,
            uploader_id uuid NOT NULL,
            message_id uuid,
            name text NOT NULL,
            size bigint NOT NULL,
            content_type text NOT NULL,
            width integer,
            height integer,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            is_stored boolean NOT NULL DEFAULT true,
            is_discarded boolean NOT NULL DEFAULT false,
            delete_at timestamptz,
            PRIMARY KEY (tenant_id, id)
        );
        CREATE INDEX attachments_by_conversation ON attachments (tenant_id, conversation_id);
        CREATE INDEX attachments_by_uploader ON attachments (tenant_id, uploader_id);
        CREATE INDEX attachments_by_message ON attachments (tenant_id, message_id);
        CREATE INDEX attachments_due ON attachments (delete_at) WHERE delete_at IS NOT NULL;

        ALTER TABLE messages
            ADD attachment_ids uuid[],
            DROP CONSTRAINT messages_body_length,
            ADD CONSTRAINT messages_body_length CHECK (
                char_length(body) <= 4000 AND (body <> '' OR attachment_ids IS NOT NULL));
    """)

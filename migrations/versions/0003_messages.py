"""Edits, tombstones, reactions, threads, mentions and metadata."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE users ADD metadata text;
        ALTER TABLE conversations ADD metadata text;

        ALTER TABLE messages
            ALTER body DROP NOT NULL,
            ALTER request_hash DROP NOT NULL,
            ADD edited_at timestamptz,
            ADD deleted_at timestamptz,
            ADD reply_to uuid,
            ADD reply_count integer NOT NULL DEFAULT 0,
            ADD mentions uuid[],
            ADD reactions jsonb,
            ADD metadata text;
        DROP INDEX messages_history;
        CREATE INDEX messages_history ON messages (tenant_id, conversation_id, id)
            INCLUDE (sender_id, deleted_at) WHERE conversation_id IS NOT NULL;
        CREATE INDEX messages_threads ON messages (tenant_id, reply_to, id)
            WHERE reply_to IS NOT NULL;

        CREATE TABLE reactions (
            tenant_id uuid NOT NULL,
            message_id uuid NOT NULL,
            user_id uuid NOT NULL,
            emoji text NOT NULL,
            PRIMARY KEY (tenant_id, message_id, user_id, emoji),
            FOREIGN KEY (tenant_id, message_id) REFERENCES messages ON DELETE CASCADE,
            FOREIGN KEY (tenant_id, user_id) REFERENCES users ON DELETE CASCADE
        );
        CREATE INDEX reactions_by_user ON reactions (tenant_id, user_id, message_id);

        CREATE TABLE mentions (
            tenant_id uuid NOT NULL,
            message_id uuid NOT NULL,
            user_id uuid NOT NULL,
            conversation_id uuid NOT NULL,
            PRIMARY KEY (tenant_id, message_id, user_id),
            FOREIGN KEY (tenant_id, message_id) REFERENCES messages ON DELETE CASCADE,
            FOREIGN KEY (tenant_id, user_id) REFERENCES users ON DELETE CASCADE
        );
        CREATE INDEX mentions_by_member
            ON mentions (tenant_id, user_id, conversation_id, message_id);
    """)

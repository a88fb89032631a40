"""Keeps secondary indexes from queries that are not on their column, and adds three."""

from alembic import op

revision = "0012"
down_revision = "0011"

_LOOKUPS = {
    "attachments_by_conversation": ("attachments", "conversation_id"),
    "attachments_by_message": ("attachments", "message_id"),
    "attachments_by_uploader": ("attachments", "uploader_id"),
    "conversations_to_purge": ("conversations", "deleted_at"),
    "credentials_by_user": ("credentials", "user_id"),
    "mentions_by_member": ("mentions", "user_id", "conversation_id", "message_id"),
    "reactions_by_user": ("reactions", "user_id", "message_id"),
}


def upgrade() -> None:
    with op.get_context().autocommit_block():
        for name, (table, *columns) in _LOOKUPS.items():
            op.execute(f"""
                CREATE INDEX CONCURRENTLY IF NOT EXISTS {name}_new
                    ON {table} (tenant_id, {", ".join(columns)}) WHERE {columns[0]} IS NOT NULL
            """)
            op.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")
            op.execute(f"ALTER INDEX {name}_new RENAME TO {name}")
        op.execute("""
            CREATE INDEX CONCURRENTLY IF NOT EXISTS credentials_by_operator
                ON credentials (operator_id) WHERE operator_id IS NOT NULL
        """)
        op.execute("""
            CREATE INDEX CONCURRENTLY IF NOT EXISTS credentials_keys
                ON credentials (tenant_id, id) WHERE kind IN ('api_key', 'bot_token')
        """)
        op.execute("""
            CREATE INDEX CONCURRENTLY IF NOT EXISTS users_ever_disabled
                ON users (tenant_id, id) WHERE disabled OR last_disabled_at IS NOT NULL
        """)

"""Has Postgres plan for every tenant as it would for the largest."""

from alembic import op

revision = "0011"
down_revision = "0010"

_TABLES = (
    "attachments",
    "conversation_members",
    "conversations",
    "credentials",
    "events",
    "idempotency_keys",
    "mentions",
    "messages",
    "reactions",
    "search_entries",
    "users",
)


def upgrade() -> None:
    # These locks hold up no read or write. The next ANALYZE of each table applies the change.
    for table in _TABLES:
        op.execute(f"""
            ALTER TABLE {table}
                ALTER tenant_id SET STATISTICS -1, ALTER tenant_id SET (n_distinct = 1)
        """)
    # If one conversation had nearly every message, a quiet one would be sought in the whole tenant.
    op.execute("ALTER TABLE messages ALTER conversation_id SET (n_distinct = 200)")

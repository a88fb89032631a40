"""Finds the hooks that a user made."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    with op.get_context().autocommit_block():
        op.execute("""
            CREATE INDEX CONCURRENTLY IF NOT EXISTS users_by_creator
                ON users (tenant_id, creator_id) WHERE creator_id IS NOT NULL
        """)

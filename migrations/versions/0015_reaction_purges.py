"""Deleted messages whose reactions are too many for one commit."""

from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE reaction_purges (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            message_id uuid NOT NULL,
            PRIMARY KEY (tenant_id, message_id)
        )
    """)

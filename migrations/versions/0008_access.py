"""When a tenant or a user was last disabled, and who made a hook."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE tenants ADD last_disabled_at timestamptz;
        ALTER TABLE users ADD last_disabled_at timestamptz, ADD creator_id uuid;
    """)

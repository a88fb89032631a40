"""The releases whose SQL functions are installed."""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE relay_releases (
            suffix text PRIMARY KEY,
            migrated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            served_at timestamptz
        );
    """)

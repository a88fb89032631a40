"""The archive's damaged files, and restores that take several commits."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE archive_faults (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            segment_id uuid NOT NULL,
            is_missing boolean NOT NULL,
            found_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            checked_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            PRIMARY KEY (tenant_id, segment_id)
        );

        CREATE TABLE restore_backlog (
            tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
            number integer NOT NULL,
            part text NOT NULL,
            PRIMARY KEY (tenant_id, number)
        );
    """)

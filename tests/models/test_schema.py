import psycopg2
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import NullPool, create_engine

from app.infra.postgres.database import driver_url
from app.models.schema.revisions import VERSION_TABLE
from app.models.tables import all_tables


def test_the_models_describe_the_migrated_schema(deployment):
    engine = create_engine(driver_url(deployment.database_url), poolclass=NullPool)

    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, all_tables()) == []


def test_the_schema_itself_refuses_a_body_that_is_too_long(flood):
    with pytest.raises(psycopg2.errors.CheckViolation):
        flood("general", "ada", 1, 4001)

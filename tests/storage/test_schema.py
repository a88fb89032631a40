import uuid

import psycopg2
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import NullPool, create_engine

from app.infra.database import driver_url
from app.models.schema.revisions import VERSION_TABLE
from app.models.tables import all_tables
from benchmarks.rig.callers import Tenant
from benchmarks.rig.deployment import deployed
from benchmarks.rig.seeding import fill


@pytest.fixture(scope="module")
def analysed():
    """A database whose statistics know of one tenant."""
    with deployed({"fsync": "off"}) as deployment:
        with deployment.instance() as web:
            tenant = Tenant(web.url, deployment.admin_key)
            tenant.group("all", *(f"u{n}" for n in range(2000)))
        fill(deployment, tenant.id, 3000)
        yield deployment


def test_the_models_describe_the_migrated_schema(deployment):
    engine = create_engine(driver_url(deployment.database_url), poolclass=NullPool)

    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, all_tables()) == []


def test_the_schema_itself_refuses_a_body_that_is_too_long(flood):
    with pytest.raises(psycopg2.errors.CheckViolation):
        flood("general", "ada", 1, 4001)


@pytest.mark.parametrize(
    ("table", "column", "index"),
    [
        ("users", "id", "users_pkey"),
        ("messages", "id", "messages_pkey"),
        ("conversation_members", "conversation_id", "conversation_members_pkey"),
        ("conversation_members", "user_id", "members_by_user"),
    ],
)
def test_a_tenant_that_is_not_in_the_statistics_gets_the_right_index(
    analysed, table, column, index
):
    unknown = str(uuid.uuid4())

    query = f"EXPLAIN SELECT * FROM {table} WHERE tenant_id = %s AND {column} = %s"
    assert f"using {index} " in analysed.sql(query, unknown, unknown)[0][0]


def test_a_range_of_history_can_use_its_index(analysed):
    query = """EXPLAIN SELECT * FROM conversations c, LATERAL (
        SELECT * FROM relay_messages_between(c.tenant_id, c.id, NULL, NULL)
        ORDER BY conversation_id, id LIMIT 50) m"""

    assert "using messages_history" in str(analysed.sql(query))


def test_a_large_group_of_a_tenant_that_is_not_in_the_statistics_can_be_managed(analysed):
    analysed.sql("ALTER TABLE users SET (autovacuum_enabled = false)")
    with analysed.instance() as web:
        tenant = Tenant(web.url, analysed.admin_key)
        tenant.group("all", *(f"u{n}" for n in range(9999)))

        assert tenant.put("/conversations/all/members/last").status_code == 201
        assert tenant.delete("/conversations/all/members/last").status_code == 204

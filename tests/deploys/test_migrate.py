"""`relay migrate` beside whatever else is in the database."""

import re
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from psycopg2.errors import LockNotAvailable

from app.core.errors import SetupError
from app.models.schema import migrate, revisions
from rig.callers import Tenant
from rig.deployment import deployed
from rig.waiting import wait_for
from tests.deploys.releases import next_release
from tests.infra.servers import pgbouncer

NEW_COLUMN = "ALTER TABLE messages ADD later integer"
NEW_INDEX = "CREATE INDEX CONCURRENTLY IF NOT EXISTS messages_later ON messages (created_at)"
INDEX = "SELECT oid, indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid WHERE relname = %s"
WAITING = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE %s
"""


def revision_of(deployment):
    return deployment.sql("SELECT version_num FROM relay_schema_version")[0][0]


def hold(deployment, stack, statement):
    """A transaction that stays open."""
    connection = stack.enter_context(closing(deployment.connect()))
    connection.cursor().execute(statement)
    return connection


def wait_for_line(process, words):
    assert any(words in line for line in process.stderr)


@pytest.mark.parametrize("theirs", ["0006", "ae1027a6acf"])
def test_another_apps_alembic_version_is_neither_trusted_nor_touched(empty, theirs):
    empty.sql("CREATE TABLE alembic_version AS SELECT %s AS version_num", theirs)

    assert migrate(empty.database_url)

    assert empty.sql("SELECT relay_head(NULL)") == [(None,)]
    assert empty.sql("SELECT * FROM alembic_version") == [(theirs,)]


def test_a_database_from_before_the_version_table_is_known_by_what_it_holds(empty):
    migrate(empty.database_url, "0003")
    empty.sql("ALTER TABLE relay_schema_version RENAME TO alembic_version")
    empty.sql("ALTER INDEX relay_schema_version_pkc RENAME TO alembic_version_pkc")
    empty.sql("UPDATE alembic_version SET version_num = '0006'")

    migrate(empty.database_url)

    assert revision_of(empty) == max(revisions.known())
    assert empty.sql("SELECT FROM attachments") == []


def test_another_apps_table_with_one_of_our_names_is_left_alone(empty):
    empty.sql("CREATE TABLE users AS SELECT 'theirs' AS name")

    with pytest.raises(SetupError, match=r'(?s)database of its own.*"users"'):
        migrate(empty.database_url)

    assert empty.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("users",)]


def test_a_role_that_may_not_create_tables_is_told_the_grant_that_is_enough(empty):
    owner = urlsplit(empty.database_url)
    role = f"{owner.path[1:]}_web"
    empty.sql(f"CREATE ROLE {role} LOGIN PASSWORD %s", owner.password)
    url = empty.database_url.replace(f"//{owner.username}:", f"//{role}:")

    refused = empty.run("migrate", check=False, DATABASE_URL=url)

    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    empty.sql(re.search("GRANT .*;", refused.stderr)[0])
    assert migrate(url)
    empty.sql(f"REVOKE CREATE ON SCHEMA public FROM {role}")
    assert migrate(url)  # with nothing to do


def test_requests_go_on_while_a_migration_waits_for_a_long_transaction(
    current, tmp_path, stack, start_migrating
):
    later = next_release(current, tmp_path, NEW_COLUMN)
    acme = Tenant(stack.enter_context(current.instance()).url, current.admin_key)
    acme.group("general", "ada")
    ada, backup = acme.user("ada"), hold(current, stack, "SELECT FROM messages")

    impatient = later.run("migrate", "--wait", "0", check=False)
    assert f"process {backup.get_backend_pid()}" in impatient.stderr
    migration = start_migrating(later)
    for attempt in range(2):
        wait_for(lambda: current.sql(WAITING, "ALTER TABLE%"))
        ada.say("general", f"Behind attempt {attempt}")
    backup.rollback()

    assert migration.wait() == 0
    assert current.sql("SELECT later FROM messages") == [(None,)] * 2


def test_a_slow_autovacuum_gives_way_to_a_migration(tmp_path):
    vacuuming = "SELECT FROM pg_stat_progress_vacuum WHERE relid = 'operators'::regclass"
    with deployed({"fsync": "off", "autovacuum_naptime": "1"}) as own:
        own.sql("""
            ALTER TABLE operators
            SET (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
            INSERT INTO operators (id, name)
            SELECT n, repeat('x', 1500) FROM generate_series(1, 10000) n
        """)
        later = next_release(own, tmp_path, "ALTER TABLE operators ADD later integer")
        wait_for(lambda: own.sql(vacuuming))

        later.run("migrate", "--wait", "5")

        assert own.sql("SELECT count(later) FROM operators") == [(0,)]


def test_two_migrations_through_pgbouncer_build_an_index_once_and_block_no_write(
    current, tmp_path, stack, start_migrating
):
    later = next_release(current, tmp_path, NEW_COLUMN.replace("messages", "users"), NEW_INDEX)
    pooled = stack.enter_context(pgbouncer(current))
    writer = hold(current, stack, "LOCK messages IN ROW EXCLUSIVE MODE")
    first = start_migrating(later, DATABASE_URL=pooled)
    wait_for(lambda: current.sql(WAITING, "CREATE INDEX%"))
    [(index, _)] = current.sql(INDEX, "messages_later")

    second = start_migrating(later)
    wait_for_line(second, "another `relay migrate`")
    current.sql("SET lock_timeout = 1; DELETE FROM messages")
    writer.rollback()

    assert (first.wait(), second.wait()) == (0, 0)
    assert "Applying" not in second.stderr.read()
    assert current.sql(INDEX, "messages_later") == [(index, True)]


@pytest.mark.parametrize("build_goes_on", [False, True])
def test_a_migration_that_is_killed_while_it_builds_an_index_is_finished_by_the_next(
    current, tmp_path, stack, start_migrating, build_goes_on
):
    later = next_release(current, tmp_path, NEW_INDEX)
    writer = hold(current, stack, "LOCK messages IN ROW EXCLUSIVE MODE")
    killed = start_migrating(later)
    [(builder,)] = wait_for(lambda: current.sql(WAITING, "CREATE INDEX%"))
    [(half_built, _)] = current.sql(INDEX, "messages_later")
    killed.kill()
    if not build_goes_on:
        current.sql("SELECT pg_terminate_backend(%s, 5000)", builder)

    migration = start_migrating(later)
    wait_for(lambda: current.sql(WAITING, "%LOCK messages%" if build_goes_on else "DROP INDEX%"))
    writer.rollback()

    assert migration.wait() == 0
    [(index, is_valid)] = current.sql(INDEX, "messages_later")
    assert (is_valid, index == half_built) == (True, build_goes_on)


def test_a_half_built_index_is_not_kept_whatever_its_name(empty):
    migrate(empty.database_url, "0011")
    with closing(empty.connect()) as writer, closing(empty.connect()) as builder:
        writer.cursor().execute("LOCK mentions IN ROW EXCLUSIVE MODE")
        builder.autocommit = True
        builder.cursor().execute("SET lock_timeout = 50")
        with pytest.raises(LockNotAvailable):  # 0012 composes this name, so it is not in its source
            builder.cursor().execute(
                "CREATE INDEX CONCURRENTLY mentions_by_member_new ON mentions (user_id)"
            )
    invalid = "SELECT FROM pg_index WHERE NOT indisvalid"
    assert empty.sql(invalid)

    migrate(empty.database_url)

    assert not empty.sql(invalid)


def test_each_revision_that_leaves_its_transaction_can_be_repeated(empty):
    for id_, script in revisions.known().items():
        if "autocommit_block" in script.module.upgrade.__code__.co_names:
            migrate(empty.database_url, id_)
            empty.sql("UPDATE relay_schema_version SET version_num = %s", script.down_revision)

    assert migrate(empty.database_url)

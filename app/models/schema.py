"""Brings a database up to date: Alembic's revisions, then the SQL functions."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text

from ..core.errors import SetupError
from ..infra.resources import folder

_FUNCTIONS = Path(__file__).parent / "functions"


def migrate(connection: Connection, revision: str = "head") -> bool:
    """Runs in the caller's transaction. Returns False, and does nothing, on a newer schema.

    A platform runs the release step on a rollback too, and it has to succeed.
    """
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding != "UTF8":
        raise SetupError(f"The database's encoding is {encoding}. Create it with ENCODING 'UTF8'.")
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('relay migrate'))"))
    if is_newer(connection):
        return False
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)
    if revision == "head":
        for path in sorted(_FUNCTIONS.glob("*.sql")):
            connection.exec_driver_sql(
                path.read_text(encoding="utf-8"), execution_options={"no_parameters": True}
            )
    return True


def is_newer(connection: Connection) -> bool:
    current = _current_revision(connection)
    return current is not None and current not in _revisions()


def is_behind(connection: Connection) -> bool:
    return _current_revision(connection) in (None, *_revisions()[1:])


def _current_revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def _revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(folder("migrations")).replace("%", "%%"))
    return config

import click

from ..infra.database import database, transaction
from ..models import schema
from .deployment import connected


@click.command()
def migrate() -> None:
    """Bring the database's schema up to date."""
    with (
        connected(needs_schema=False),
        database.connect(deadline=None) as connection,
        transaction(connection),
    ):
        connection.exec_driver_sql(
            "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"
        )
        is_known = schema.migrate(connection)
    click.echo(
        "The schema is up to date." if is_known else "The schema is newer, and was left as it is.",
        err=True,
    )

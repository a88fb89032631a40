import click

from ..core.errors import SetupError
from ..infra.database import database, transaction
from ..models import schema
from .deployment import connected
from .redis_check import redis_problem


@click.command()
def migrate() -> None:
    """Bring the database's schema up to date, and check that Redis can be used."""
    problem = redis_problem()
    if problem and problem.is_lasting:
        raise SetupError(problem.advice)
    if problem:  # Relay works without Redis, so an outage must not hold up a release
        click.echo(f"Warning: {problem.advice}", err=True)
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

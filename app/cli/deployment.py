"""For the commands that work on the database directly, with the server's own settings."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

import click
import msgspec
from psycogreen.gevent import patch_psycopg

from ..core.errors import SetupError, Unavailable
from ..core.shapes import MAX_PAGE_SIZE, ListQuery
from ..factory import create_app
from ..infra.database import database
from ..models import schema


class _Paged(Protocol):
    next_cursor: str | None


Page = TypeVar("Page", bound=_Paged)


@contextmanager
def connected(*, needs_schema: bool = True) -> Iterator[None]:
    patch_psycopg()  # time limits work only while psycopg2 waits through gevent
    create_app()
    try:
        if needs_schema:
            with database.connect() as connection:
                if schema.is_behind(connection):
                    raise SetupError("The database's schema is out of date. Run `relay migrate`.")
        yield
    except Unavailable as error:
        cause = getattr(error.__cause__, "orig", None)
        if cause is None:
            raise
        raise SetupError(f"Postgres failed. Check DATABASE_URL.\n{cause}".strip()) from None


def print_json(value: object) -> None:
    click.echo(msgspec.json.encode(value))


def print_pages(
    read: Callable[[ListQuery], Page], items: Callable[[Page], Iterable[object]]
) -> None:
    """Every item of a paged list, one line of JSON each."""
    query = ListQuery(limit=MAX_PAGE_SIZE)
    while True:
        page = read(query)
        for item in items(page):
            print_json(item)
        query.cursor = page.next_cursor
        if query.cursor is None:
            return

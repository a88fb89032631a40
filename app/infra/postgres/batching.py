"""The two loops of long work. Neither holds a connection while its caller has control."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Executable, Row

from ...core.names import LOWEST_ID
from .database import database


def pages(
    query: Executable, parameters: Mapping[str, object], by: str = "id", after: str = LOWEST_ID
) -> Iterator[Sequence[Row[Any]]]:
    """Reads rows in the order of the column `by`, whose last value `query` gets as `:after`.

    Only an empty page is the end, so the query may leave out any of a page's rows but its last.
    """
    while True:
        with database.connect("bulk") as connection:
            page = connection.execute(query, {**parameters, "after": after}).all()
        if not page:
            return
        yield page
        after = getattr(page[-1], by)


def until_done(run_batch: Callable[[], int], size: int) -> Iterator[None]:
    """Repeats a batch until it has handled fewer than `size` rows. Yields between batches."""
    while run_batch() == size:
        yield

"""Records that this release is serving, so that a later `relay migrate` keeps its functions."""

from sqlalchemy import func, update

from ..infra.loops import repeat
from ..infra.postgres.database import database
from .releases import ReleaseRow
from .sql_functions import SUFFIX

_NOTE_SERVING = update(ReleaseRow).where(ReleaseRow.suffix == SUFFIX).values(served_at=func.now())


def start() -> None:
    repeat(note_serving, every=60)


def note_serving() -> None:
    with database.connect() as connection:
        connection.execute(_NOTE_SERVING)

"""For load balancers. Readiness does not ask Redis, since Relay keeps its promise without it."""

from flask import Blueprint
from sqlalchemy import exc, text

from ..core.errors import Unavailable
from ..infra.database import database
from ..live.open_feeds import open_feeds

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def is_alive() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/readyz")
def is_ready() -> dict[str, str]:
    if open_feeds.is_draining:
        raise Unavailable("This server is shutting down.")
    try:
        with database.connect() as connection:
            connection.execute(text("SELECT relay_head(NULL)"))
    except exc.ProgrammingError:
        raise Unavailable("The database has no schema yet. Run `relay migrate`.") from None
    return {"status": "ok"}

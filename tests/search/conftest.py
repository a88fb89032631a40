import pytest

from rig.callers import ok
from rig.waiting import wait_for


@pytest.fixture
def indexed(deployment, acme):
    """Waits until search has caught up with the tenant."""
    waiting = "SELECT 1 FROM search_backlog WHERE tenant_id = %s LIMIT 1"
    return lambda: wait_for(lambda: not deployment.sql(waiting, acme.id), 60)


@pytest.fixture
def found():
    """The bodies of every page of a search."""

    def search(caller, q, **query):
        bodies = []
        while True:
            page = ok(caller.get("/search", params={"q": q, **query}))
            bodies += [message["body"] for message in page["messages"]]
            if page["nextCursor"] is None:
                return bodies
            query["before"] = page["nextCursor"]

    return search

from ..core.actors import TenantActor
from ..core.search import SearchPage, SearchQuery
from ..queries import search
from .routing import Routes

routes = Routes("search")


@routes.get("/search")
def search_messages(actor: TenantActor, query: SearchQuery) -> SearchPage:
    """Find messages in the caller's conversations, newest first.

    Case and accents do not matter. An API key searches the whole tenant.
    """
    return search.find(actor, query)

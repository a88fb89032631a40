from ..actions import identity_providers
from ..core.actors import BackendActor
from ..core.identity_providers import Jwks
from ..queries import identity_providers as stored_providers
from .routing import Routes

routes = Routes("identity_providers", listed_under="keys")


@routes.put("/jwks")
def put_jwks(actor: BackendActor, body: Jwks) -> Jwks:
    """Accept an identity provider's tokens as user tokens.

    The keys are fetched at once, so a wrong URL gets 400.
    """
    return identity_providers.put(actor, body)


@routes.get("/jwks")
def get_jwks(actor: BackendActor) -> Jwks:
    """Read the identity provider's settings."""
    return stored_providers.get(actor)


@routes.delete("/jwks")
def delete_jwks(actor: BackendActor) -> None:
    """Stop accepting the identity provider's tokens, and end their feeds."""
    identity_providers.remove(actor)

from ..actions import operators, sign_ins
from ..core.actors import AdminActor, OperatorActor
from ..core.credentials import SignInLink
from ..core.operators import NewOperatorToken, OperatorPage, OperatorToken
from ..core.shapes import Created, ListQuery
from ..queries import operators as stored
from . import links
from .routing import Routes

routes = Routes("operators")


@routes.post("/operators/<operator_id>/tokens")
def create_operator_token(
    actor: AdminActor, operator_id: str, body: NewOperatorToken
) -> Created[OperatorToken]:
    """Issue a token for an operator, creating them if they are new."""
    return Created(operators.issue_token(operator_id, body))


@routes.post("/operators/<operator_id>/sign-in-links")
def create_operator_sign_in_link(actor: AdminActor, operator_id: str) -> Created[SignInLink]:
    """Make a single-use link that signs an operator in to the chat page."""
    return Created(links.sign_in(sign_ins.create_link(OperatorActor(operator_id=operator_id))))


@routes.get("/operators")
def list_operators(actor: AdminActor, query: ListQuery) -> OperatorPage:
    """List operators."""
    return stored.page(query)


@routes.delete("/operators/<operator_id>")
def revoke_operator(actor: AdminActor, operator_id: str) -> None:
    """Revoke an operator and all of their tokens."""
    operators.revoke(operator_id)

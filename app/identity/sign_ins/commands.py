import click

from ...cli.deployment import connected, origin
from ...core.actors import AdminActor, BackendActor, OperatorActor, UserActor
from ..credentials import authentication
from ..credentials.shapes import sign_in_url
from ..tenants import queries as tenants
from . import actions


@click.command("sign-in-link")
@click.argument("given_id", metavar="ID")
@click.option("--tenant", "slug", metavar="SLUG", help="The user's tenant.")
@click.option("--operator", "is_operator", is_flag=True, help="ID is an operator's.")
def sign_in_link(given_id: str, slug: str | None, is_operator: bool) -> None:
    """Print a single-use link to the chat page, at RELAY_PUBLIC_URL."""
    if is_operator == (slug is not None):
        raise click.UsageError("Give either --tenant SLUG or --operator.")
    with connected():
        actor: UserActor | OperatorActor = OperatorActor(operator_id=given_id)
        if slug is not None:
            backend = BackendActor(tenant_id=tenants.get(AdminActor(), slug).id, tenant_slug=slug)
            actor = authentication.user_to_issue_for(backend, given_id)
        click.echo(sign_in_url(origin(), actions.create_link(actor).value))

import click

from ...cli.deployment import connected, print_json, print_pages
from ...core.actors import AdminActor
from ...lifecycle import leases, purge
from ...lifecycle.commands.tally import Tally, dry_run_option
from . import actions, queries
from .shapes import NewTenant, TenantChange


@click.group()
def tenant() -> None:
    """Create, list, disable and delete tenants."""


@tenant.command()
@click.argument("slug")
@click.option(
    "--open/--closed",
    "is_open",
    help="Open: users can find and write to each other. "
    "Closed, the default: only the backend brings people together.",
)
def create(slug: str, is_open: bool) -> None:
    """Create a tenant, and print its API key and signing secret, which are shown only once."""
    wanted = NewTenant(slug=slug, directory="open" if is_open else "closed")
    with connected():
        print_json(actions.create(AdminActor(), wanted, idempotency_key=None).value)


@tenant.command("list")
def list_() -> None:
    """Print each tenant as a line of JSON."""
    with connected():
        print_pages(queries.page, lambda page: page.tenants)


@tenant.command()
@click.argument("slug")
def disable(slug: str) -> None:
    """Refuse all of a tenant's credentials, and keep its data."""
    with connected():
        print_json(actions.amend(AdminActor(), slug, TenantChange(disabled=True)))


@tenant.command()
@click.argument("slug")
def enable(slug: str) -> None:
    """Accept its keys, secrets and hooks again. Its users need new sign-ins and tokens."""
    with connected():
        print_json(actions.amend(AdminActor(), slug, TenantChange(disabled=False)))


@tenant.command()
@click.argument("slug")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@dry_run_option
def delete(slug: str, yes: bool, dry_run: bool) -> None:
    """Delete a tenant and all that it owns. Returns when it is gone."""
    with connected():
        tenant_id = queries.get(AdminActor(), slug).id
        if dry_run:
            print_json(purge.count_rows(tenant_id))
            return
        if not yes:
            click.confirm("Delete the tenant and all that it owns?", abort=True, err=True)
        tenant_id = actions.hide(AdminActor(), slug)
        leases.wait_until_free(tenant_id, Tally().waiting_for)
        for _ in purge.tenant(tenant_id):
            click.echo(".", nl=False, err=True)
    click.echo(f"Deleted {slug}.", err=True)

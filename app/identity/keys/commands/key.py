from functools import partial

import click

from ....cli.deployment import (
    as_backend,
    json_option,
    print_json,
    print_pages,
    shaped,
    tenant_option,
)
from ....core.names import ExternalId
from .. import actions, queries
from ..shapes import NewKey


@click.group()
def key() -> None:
    """Create, list and revoke API keys and bot tokens."""


@key.command()
@click.argument("name")
@click.option(
    "--user", "external_id", metavar="ID", help="Make a bot token that acts as this user."
)
@tenant_option
@json_option
def create(name: str, external_id: ExternalId | None, slug: str) -> None:
    """Create an API key or a bot token, and print it, which happens only once."""
    with as_backend(slug) as backend:
        print_json(
            actions.create(
                backend, shaped(NewKey, name=name, userId=external_id), idempotency_key=None
            ).value
        )


@key.command("list")
@tenant_option
@json_option
def list_(slug: str) -> None:
    """Print each key, with its last use, as a line of JSON."""
    with as_backend(slug) as backend:
        print_pages(partial(queries.page, backend), lambda page: page.keys)


@key.command()
@click.argument("key_id", metavar="ID")
@tenant_option
def revoke(key_id: str, slug: str) -> None:
    """End a key, and the tokens and feeds that came from it."""
    with as_backend(slug) as backend:
        actions.revoke(backend, key_id)

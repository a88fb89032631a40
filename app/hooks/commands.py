from functools import partial

import click

from ..cli.deployment import (
    as_backend,
    json_option,
    origin,
    print_json,
    print_pages,
    shaped,
    tenant_option,
)
from ..core.names import parse_conversation_ref
from . import actions, queries
from .shapes import NewHook


@click.group()
def hook() -> None:
    """Create, list and delete Slack-compatible incoming hooks."""


@hook.command()
@click.argument("conversation")
@click.argument("name")
@tenant_option
@json_option
def create(conversation: str, name: str, slug: str) -> None:
    """Create a hook that posts as NAME, and print its secret URL, at RELAY_PUBLIC_URL."""
    ref, wanted = parse_conversation_ref(conversation), shaped(NewHook, name=name)
    with as_backend(slug) as backend:
        print_json(
            actions.create(backend, ref, wanted, idempotency_key=None, origin=origin()).value
        )


@hook.command("list")
@click.argument("conversation")
@tenant_option
@json_option
def list_(conversation: str, slug: str) -> None:
    """Print each of a group's hooks as a line of JSON."""
    ref = parse_conversation_ref(conversation)
    with as_backend(slug) as backend:
        print_pages(partial(queries.page, backend, ref), lambda page: page.hooks)


@hook.command()
@click.argument("conversation")
@click.argument("hook_id", metavar="ID")
@tenant_option
def delete(conversation: str, hook_id: str, slug: str) -> None:
    """Delete a hook. Its messages stay."""
    with as_backend(slug) as backend:
        actions.remove(backend, parse_conversation_ref(conversation), hook_id)

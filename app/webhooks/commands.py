from functools import partial

import click

from ..cli.deployment import as_backend, json_option, print_json, print_pages, shaped, tenant_option
from ..log.event_types import WEBHOOK_TYPES
from . import actions, queries
from .shapes import NewWebhook, WebhookChange

_id_argument = click.argument("webhook_id", metavar="ID")


@click.group()
def webhook() -> None:
    """Create, inspect, pause, replay and delete outgoing webhooks."""


@webhook.command()
@click.argument("url")
@click.option(
    "--type",
    "types",
    multiple=True,
    metavar="TYPE",
    help=f"Only this type; repeats. One of {', '.join(WEBHOOK_TYPES)}.",
)
@click.option("--after", metavar="CURSOR", help="Start after this event, and not from now.")
@tenant_option
@json_option
def create(url: str, types: tuple[str, ...], after: str | None, slug: str) -> None:
    """Create a webhook, and print the secret that its requests are signed with."""
    wanted = shaped(NewWebhook, url=url, types=types or None, after=after)
    with as_backend(slug) as backend:
        print_json(actions.create(backend, wanted, idempotency_key=None).value)


@webhook.command("list")
@tenant_option
@json_option
def list_(slug: str) -> None:
    """Print each webhook, with its state and last error, as a line of JSON."""
    with as_backend(slug) as backend:
        print_pages(partial(queries.page, backend), lambda page: page.webhooks)


@webhook.command()
@_id_argument
@tenant_option
@json_option
def disable(webhook_id: str, slug: str) -> None:
    """Pause a webhook. It keeps its place in the log."""
    with as_backend(slug) as backend:
        print_json(actions.amend(backend, webhook_id, WebhookChange(disabled=True)))


@webhook.command()
@_id_argument
@tenant_option
@json_option
def enable(webhook_id: str, slug: str) -> None:
    """Resume a disabled webhook, or retry a failing one now."""
    with as_backend(slug) as backend:
        print_json(actions.amend(backend, webhook_id, WebhookChange(disabled=False)))


@webhook.command()
@_id_argument
@click.option("--after", metavar="CURSOR", required=True, help="Any message's or event's id.")
@tenant_option
@json_option
def replay(webhook_id: str, after: str, slug: str) -> None:
    """Deliver everything after a cursor."""
    with as_backend(slug) as backend:
        print_json(actions.replay(backend, webhook_id, after))


@webhook.command()
@_id_argument
@tenant_option
def delete(webhook_id: str, slug: str) -> None:
    """Delete a webhook."""
    with as_backend(slug) as backend:
        actions.remove(backend, webhook_id)

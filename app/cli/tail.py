import math
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import click

from .remote import Remote, conversation_path, with_remote
from .transcript import harmless, print_json, print_message


@click.command()
@click.argument("conversations", metavar="[CONVERSATION]...", nargs=-1)
@click.option("--after", metavar="ID", help="Start after this message or event, and not now.")
@click.option("--json", "as_json", is_flag=True, help="Print every event as a line of JSON.")
@click.option("--types", metavar="TYPE,...", help="With --json: only these types of event.")
@with_remote
def tail(
    remote: Remote,
    conversations: tuple[str, ...],
    after: str | None,
    as_json: bool,
    types: str | None,
) -> None:
    """Print new messages as they come, until Ctrl-C.

    It follows the given conversations, or all of the user's. Once it has started it outlasts any
    outage, and goes on from where it was.

    \b
      relay tail ops
      relay tail --json --types message:new | jq -r .data.body
    """
    if types and not as_json:
        raise click.UsageError("--types needs --json: without it, only messages are printed.")
    name_of = cache(partial(_name, remote))
    types = types if as_json else "message:new"
    for event in _events(remote, after, types=types, conversation=conversations):
        if as_json:
            print_json(event)
        else:
            place = None if len(conversations) == 1 else name_of(event["data"]["conversationId"])
            print_message(event["data"], place)


def _events(remote: Remote, after: str | None, **filters: object) -> Iterator[Any]:
    """Long-polls, since that works through any proxy and every reply carries its cursor."""
    page = remote.get("/events", after=after, wait=0, **filters)
    click.echo(f"Following from {harmless(after or page['cursor'])}", err=True)
    remote.patience_seconds = math.inf
    while True:
        yield from page["events"]
        page = remote.get("/events", after=page["cursor"], **filters)


def _name(remote: Remote, conversation_id: str) -> str:
    """The conversation's name, in the form that `relay send` takes."""
    try:
        entry = remote.get(conversation_path(conversation_id))
    except click.ClickException:  # the user has since left the conversation
        return conversation_id
    return f"@{entry['peer']['id']}" if entry["peer"] else entry["slug"] or conversation_id

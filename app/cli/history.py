from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

import click

from ..core.names import LOWEST_ID
from ..core.shapes import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE
from .remote import Remote, conversation_path, with_remote
from .transcript import print_json, print_message


@click.command()
@click.argument("conversation")
@click.option(
    "-n", "--limit", type=click.IntRange(1), default=DEFAULT_PAGE_SIZE, help="How many (50)."
)
@click.option("--all", "is_all", is_flag=True, help="Every message, and not only --limit of them.")
@click.option("--after", metavar="ID", help="The messages after this one, and not the latest.")
@click.option("--json", "as_json", is_flag=True, help="Print each message as a line of JSON.")
@with_remote
def history(
    remote: Remote, conversation: str, limit: int, is_all: bool, after: str | None, as_json: bool
) -> None:
    """Print a conversation's latest messages, oldest first.

    \b
      relay history ops -n 20
      relay history @ada --all --json > ada.jsonl
    """
    path = f"{conversation_path(conversation)}/messages"
    if is_all or after:
        newer = _walk(remote, path, "after", after or LOWEST_ID)
        messages: Iterator[Any] = islice(newer, None if is_all else limit)
    else:
        messages = reversed(list(islice(_walk(remote, path, "before", None), limit)))
    for message in messages:
        if as_json:
            print_json(message)
        else:
            print_message(message)


def _walk(
    remote: Remote, path: str, direction: Literal["before", "after"], cursor: str | None
) -> Iterator[Any]:
    """Messages, the nearest to the cursor first."""
    while True:
        page = remote.get(path, limit=MAX_PAGE_SIZE, **{direction: cursor})
        yield from page["messages"][:: 1 if direction == "after" else -1]
        cursor = page["nextCursor"]
        if cursor is None:
            return

import secrets
import sys

import click

from ..chat.messages.shapes import MAX_BODY_CHARACTERS, check_body, check_idempotency_key
from .remote import Remote, Unreachable, conversation_path, with_remote
from .transcript import print_json

# Well past any message, so that an endless pipe is refused and not read.
_MOST_INPUT_BYTES = 16 * MAX_BODY_CHARACTERS


@click.command()
@click.argument("conversation")
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@click.option(
    "--key", "idempotency_key", help="Makes a rerun safe too: one message is stored for each key."
)
@click.option("--json", "as_json", is_flag=True, help="Print the message, and not only its id.")
@with_remote
def send(
    remote: Remote,
    conversation: str,
    words: tuple[str, ...],
    idempotency_key: str | None,
    as_json: bool,
) -> None:
    """Send TEXT, or standard input, to a conversation.

    CONVERSATION is a slug, an id or @USER. The message is stored once, however many tries it takes.

    \b
      relay send ops 'deploy done'
      df -h | relay send @ada
    """
    body = check_body(_standard_input() if words in ((), ("-",)) else " ".join(words))
    idempotency_key = (
        secrets.token_hex(16) if idempotency_key is None else check_idempotency_key(idempotency_key)
    )
    path = f"{conversation_path(conversation)}/messages"
    try:
        message = remote.post(path, {"body": body, "clientId": idempotency_key})
    except Unreachable as error:
        advice = (
            f"It may have been stored. To send it once, run this again with --key {idempotency_key}"
        )
        raise Unreachable(f"{error.message}\n{advice}") from None
    if as_json:
        print_json(message)
    else:
        click.echo(message["id"])


def _standard_input() -> str:
    if sys.stdin.isatty():
        click.echo("Type the message, then press Ctrl-D.", err=True)
    data = sys.stdin.buffer.read(_MOST_INPUT_BYTES + 1)
    if len(data) > _MOST_INPUT_BYTES:
        raise click.ClickException(
            f"The input is over the limit of {MAX_BODY_CHARACTERS:,} characters. Send less of it."
        )
    try:
        return data.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise click.ClickException("The input is not UTF-8. Convert it with iconv.") from None

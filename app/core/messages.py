from datetime import datetime
from typing import Annotated

from msgspec import Meta

from .errors import InvalidPayload
from .names import is_storable
from .shapes import PageQuery, Reply, Request

MAX_BODY_CHARACTERS = 4000
MAX_KEY_CHARACTERS = 255


class Message(Reply):
    id: str
    client_id: str
    conversation_id: str
    sender_id: str
    body: str
    created_at: datetime
    read_at: Annotated[
        datetime | None, Meta(description="When the other person in a direct conversation read it.")
    ] = None


class MessagePage(Reply):
    messages: Annotated[list[Message], Meta(description="Oldest first.")]
    next_cursor: Annotated[
        str | None,
        Meta(
            description="Pass it as `after` if you asked with `after`, otherwise as `before`. "
            "Null at the end."
        ),
    ]
    newer_cursor: Annotated[
        str | None,
        Meta(description="With `around`: pass it as `after` for newer messages, if there are any."),
    ] = None


class Draft(Request):
    body: Annotated[str, Meta(description="1 to 4,000 code points.", examples=["Lunch?"])]
    client_id: Annotated[str, Meta(description="The same as `Idempotency-Key`.")] | None = None


class HistoryQuery(PageQuery):
    before: Annotated[str, Meta(description="Messages older than this id.")] | None = None
    after: Annotated[str, Meta(description="Messages newer than this id.")] | None = None
    around: Annotated[str, Meta(description="This message and its neighbours.")] | None = None


def check_body(body: str) -> str:
    if len(body) > MAX_BODY_CHARACTERS:
        raise InvalidPayload(
            f"The body has {len(body):,} characters, and the limit is {MAX_BODY_CHARACTERS:,}. "
            "Split it into several messages."
        )
    if not body.strip():
        raise InvalidPayload("The body is empty or only white space. Send some text.")
    if not is_storable(body):
        raise InvalidPayload("The body contains NUL or a lone surrogate. Remove it.")
    return body


def check_key(key: str) -> str:
    if not 1 <= len(key) <= MAX_KEY_CHARACTERS or not is_storable(key):
        raise InvalidPayload(
            f"A clientId or Idempotency-Key is 1 to {MAX_KEY_CHARACTERS} characters, without NUL."
        )
    return key

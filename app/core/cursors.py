"""Cursors as callers see them."""

import base64
import re
from typing import NamedTuple, TypeVar

import msgspec

from .errors import InvalidCursor
from .names import as_uuid, is_storable, quoted

T = TypeVar("T")


class FeedCursor(NamedTuple):
    """A place in a tenant's log and, for a poll, in its presence changes."""

    event_id: str
    presence_ms: int | None = None

    def __str__(self) -> str:
        return f"{self.event_id}.{self.presence_ms}" if self.presence_ms else self.event_id


def parse_id_cursor(text: str) -> str:
    if cursor := as_uuid(text):
        return cursor
    raise not_a_cursor(text)


def parse_feed_cursor(text: str) -> FeedCursor:
    event_id, dot, presence_ms = text.partition(".")
    if dot and not re.fullmatch(r"[0-9]{1,15}", presence_ms):
        raise not_a_cursor(text)
    return FeedCursor(parse_id_cursor(event_id), int(presence_ms) if dot else None)


def pack_cursor(*sort_values: str) -> str:
    """Wraps a list's sort key, which may be any text, so that it is safe in a URL."""
    return base64.urlsafe_b64encode(msgspec.json.encode(sort_values)).decode().rstrip("=")


def unpack_cursor(text: str, length: int = 1) -> list[str]:
    try:
        sort_values = msgspec.json.decode(base64.urlsafe_b64decode(f"{text}=="), type=list[str])
    except (ValueError, msgspec.DecodeError):
        raise not_a_cursor(text) from None
    if len(sort_values) != length or not all(map(is_storable, sort_values)):
        raise not_a_cursor(text)
    return sort_values


def cut_page(rows: list[T], size: int) -> tuple[list[T], T | None]:
    """Splits `size + 1` fetched rows into a page and, if more follow, the row to go on from."""
    return rows[:size], rows[size - 1] if len(rows) > size else None


def not_a_cursor(text: str) -> InvalidCursor:
    return InvalidCursor(f"{quoted(text)} is not a cursor. Pass one exactly as Relay gave it.")

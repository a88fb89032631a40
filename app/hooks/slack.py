"""Slack's message format, as plain text.

Senders are careless with it and Slack is forgiving, so a part of the wrong shape is passed over.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from ..chat.messages.shapes import MAX_BODY_CHARACTERS
from ..core.errors import PayloadTooLarge

Part: TypeAlias = Mapping[str, Any]

CUT_MARK = "… [cut]"
# More parts than a message has characters. 256 KiB of empty parts would take a second.
MAX_PARTS = 5000

# Anything else in angle brackets, such as `<nil>`, is the sender's own text.
_MARKUP = re.compile(
    r"<(?P<target>(?:[@#!]|[a-zA-Z][a-zA-Z0-9+.-]*://|mailto:|tel:)[^<>|]+)(?:\|(?P<label>[^<>]*))?>"
)
_ENTITY = re.compile(r"&(amp|lt|gt);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def render(payload: Part) -> str:
    """The body of a message. Empty if the payload says nothing."""
    if _count_parts(payload) > MAX_PARTS:
        raise PayloadTooLarge(f"A payload may have {MAX_PARTS:,} parts. Send less at a time.")
    text, blocks = _text(payload.get("text")), _blocks(payload.get("blocks"))
    attachments = map(_attachment, _parts(payload.get("attachments")))
    # Beside blocks, `text` is their summary, which makes a good first line unless it repeats them.
    body = _lines(["" if text.strip() in blocks else text, blocks, *attachments])
    body = _UNSTORABLE.sub("\ufffd", body.replace("\r\n", "\n"))
    if len(body) > MAX_BODY_CHARACTERS:
        return body[: MAX_BODY_CHARACTERS - len(CUT_MARK)] + CUT_MARK
    return body


def _count_parts(payload: Part) -> int:
    """Counts the items of all the payload's lists, and stops once there are too many."""
    count, waiting = 0, list(payload.values())
    while waiting and count <= MAX_PARTS:
        value = waiting.pop()
        if isinstance(value, list):
            count += len(value)
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
    return count


def _attachment(part: Part) -> str:
    content = _lines(
        [
            _text(part.get("pretext")),
            _link(_text(part.get("author_name")), part.get("author_link")),
            _link(_text(part.get("title")), part.get("title_link")),
            _text(part.get("text")),
            *map(_field, _parts(part.get("fields"))),
            _blocks(part.get("blocks")),
        ]
    )
    return _lines(
        [
            content or _text(part.get("fallback")),
            _literal(part.get("image_url")),
            *map(_element, _parts(part.get("actions"))),
            _text(part.get("footer")),
        ]
    )


def _field(part: Part) -> str:
    return ": ".join(filter(None, (_text(part.get("title")), _text(part.get("value")))))


def _blocks(blocks: object) -> str:
    return _lines(line for block in _parts(blocks) for line in _block(block))


def _block(block: Part) -> Iterator[str]:
    elements = _parts(block.get("elements"))
    match block.get("type"):
        case "rich_text":
            yield from map(_rich_text, elements)
        case "context" | "actions":
            yield " · ".join(filter(None, map(_element, elements)))
        case "image" | "video":
            label = _text(block.get("title") or block.get("alt_text"))
            yield _link(label, block.get("image_url") or block.get("video_url"))
        case "table":
            for row in _items(block.get("rows")):
                yield " | ".join(map(_rich_text, _parts(row)))
        case _:
            yield _text(block.get("text"))
            yield from map(_text, _items(block.get("fields")))
            yield from map(_element, _parts([block.get("accessory")]))


def _element(part: Part) -> str:
    """Text and link buttons. Icons are decoration, and other controls would do nothing here."""
    if part.get("type") in ("mrkdwn", "plain_text") or part.get("url"):
        return _link(_text(part.get("text")), part.get("url"))
    return ""


def _rich_text(part: Part) -> str:
    children = [_rich_text(child) for child in _parts(part.get("elements"))]
    match part.get("type"):
        case "rich_text_list":
            is_ordered = part.get("style") == "ordered"
            return _lines(
                f"{number}. {item}" if is_ordered else f"- {item}"
                for number, item in enumerate(children, 1)
            )
        case "rich_text_quote":
            return "> " + "".join(children)
        case "rich_text_preformatted":
            return f"```\n{''.join(children)}\n```"
        case "emoji":
            return f":{_literal(part.get('name'))}:"
        case "user" | "usergroup" | "broadcast":
            return "@" + _literal(
                part.get("user_id") or part.get("usergroup_id") or part.get("range")
            )
        case "channel":
            return "#" + _literal(part.get("channel_id"))
        case _:
            text = _literal(part.get("text", part.get("fallback")))
            return "".join(children) + _link(text, part.get("url"))


def _text(value: object) -> str:
    """A string or a text object, with its links and entities decoded."""
    text = _literal(value.get("text") if isinstance(value, dict) else value)
    return _ENTITY.sub(lambda entity: _ENTITIES[entity[1]], _MARKUP.sub(_markup, text))


def _markup(found: re.Match[str]) -> str:
    target, label = found["target"], found["label"] or ""
    if target.startswith("!date^"):
        return label
    if target[0] in "@#!":
        return ("#" if target[0] == "#" else "@") + (label.lstrip("@#") or target[1:])
    return _link(label, target.removeprefix("mailto:"))


def _link(label: str, url: object) -> str:
    address = _literal(url)
    return f"{label} ({address})" if label and address not in ("", label) else label or address


def _literal(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else ""


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _parts(value: object) -> list[Part]:
    return [item for item in _items(value) if isinstance(item, dict)]


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(line.rstrip() for line in lines if line.strip())

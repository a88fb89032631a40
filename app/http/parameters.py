"""Text from the URL and the headers, checked before anything else sees it."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import TypeVar
from urllib.parse import parse_qsl, unquote_to_bytes

import msgspec
from flask import Request

from ..chat.messages.shapes import check_idempotency_key
from ..core.errors import InvalidPayload
from ..core.names import quoted

T = TypeVar("T", bound=msgspec.Struct)

_CACHE_BUSTER = "_"
_PAIRS = "relay.query"
_QUOTED_STRING = re.compile(r'"((?:[^"\\]|\\["\\])*)"')


def check_path(request: Request) -> None:
    """Werkzeug would replace bad bytes, and a user would be created under the wrong id."""
    _as_text(request.environ["PATH_INFO"].encode("latin-1"), "The path")


def header(request: Request, name: str, *, is_percent_encoded: bool = False) -> str | None:
    value = request.environ.get(_variable_for(name))
    if value is None:
        return None
    raw = value.encode("latin-1")
    return _as_text(unquote_to_bytes(raw) if is_percent_encoded else raw, f"The {name} header")


def idempotency_key(request: Request) -> str | None:
    """The draft standard quotes the key, and most clients send it bare. Both mean the same key."""
    key = header(request, "Idempotency-Key")
    if key is None:
        return None
    if is_quoted := _QUOTED_STRING.fullmatch(key):
        key = re.sub(r"\\(.)", r"\1", is_quoted[1])
    return check_idempotency_key(key)


def check_query_names(request: Request, known: Collection[str]) -> None:
    """Ignoring a misspelt filter would answer with more than was asked for."""
    for name, _ in _query_pairs(request):
        if name not in known and name != _CACHE_BUSTER:
            takes = f"It takes {', '.join(known)}." if known else "It takes none."
            raise InvalidPayload(f"This endpoint has no query parameter {quoted(name)}. {takes}")


def query(request: Request, shape: type[T]) -> T:
    if b"%" in request.query_string:  # the worker lets nothing else through but printable ASCII
        _as_text(unquote_to_bytes(request.query_string), "The query string")
    return convert([pair for pair in _query_pairs(request) if pair[1]], shape, "query string")


def ticket(request: Request) -> str | None:
    return next((value for name, value in _query_pairs(request) if name == "ticket"), None)


def _query_pairs(request: Request) -> list[tuple[str, str]]:
    """Parsed once for each request."""
    environ = request.environ
    if _PAIRS not in environ:
        environ[_PAIRS] = parse_qsl(environ["QUERY_STRING"], keep_blank_values=True)
    return environ[_PAIRS]  # type: ignore[no-any-return]


def convert(pairs: Iterable[tuple[str, str]], shape: type[T], source: str) -> T:
    repeating = _repeating_fields(shape)
    lists: dict[str, list[str]] = {}
    values: dict[str, str] = {}
    for name, value in pairs:
        if name in repeating:
            lists.setdefault(name, []).append(value)
        elif values.setdefault(name, value) != value:
            raise InvalidPayload(f"The {source} gives {name!r} twice. Give it once.")
    try:
        return msgspec.convert(values | lists, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidPayload(f"The {source} is not what this endpoint takes: {error}.") from None


@cache
def _variable_for(header_name: str) -> str:
    return "HTTP_" + header_name.upper().replace("-", "_")


@cache
def _repeating_fields(shape: type[msgspec.Struct]) -> frozenset[str]:
    """The list fields, which are those whose default is made by `list`."""
    fields = msgspec.structs.fields(shape)
    return frozenset(field.encode_name for field in fields if field.default_factory is list)


def _as_text(raw: bytes, what: str) -> str:
    if b"\0" in raw:
        raise InvalidPayload(f"{what} contains NUL. Remove it.")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise InvalidPayload(f"{what} is not valid UTF-8. Percent-encode it as UTF-8.") from None

"""Reads a message to send from JSON, a form or plain text: whichever curl was given."""

import codecs
from encodings import normalize_encoding
from encodings.aliases import aliases
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from flask import Request

from ..chat.messages.shapes import Draft
from ..core.errors import InvalidPayload
from ..core.names import quoted
from ..infra.event_loop import computing
from . import bodies, parameters

# What curl sends unless told otherwise, whatever the body really is.
_UNSTATED = ("", "application/x-www-form-urlencoded")
# Python also has codecs that are no charset, and one of them, punycode, takes quadratic time.
_CHARSETS = {*aliases, *aliases.values()}
_SHORT_FORM_CHARACTERS = 4096
_FIELDS = {field.encode_name for field in msgspec.structs.fields(Draft)}


def read(request: Request) -> Draft:
    body = bodies.read(request)
    if request.environ.get("CONTENT_TYPE") == "application/json":  # by far the commonest
        return bodies.decode_json(body, Draft)

    media_type = request.mimetype
    is_json = media_type == "application/json" or media_type.endswith("+json")
    if not (is_json or media_type.startswith("text/") or media_type in _UNSTATED):
        raise InvalidPayload(
            f"A message cannot be sent as {quoted(media_type)}. Use application/json or text/plain."
        )
    charset = request.mimetype_params.get("charset", "utf-8")
    text = _as_text(body, charset)
    if is_json:
        return _from_json(text)
    if media_type in _UNSTATED and text.lstrip().startswith("{"):
        try:
            return _from_json(text)
        except InvalidPayload as error:
            advice = "If it is the message's text, add `Content-Type: text/plain`."
            raise InvalidPayload(f"{error.detail} {advice}") from None
    with computing(is_long=len(text) > _SHORT_FORM_CHARACTERS):
        fields = _form_fields(text, charset) if media_type in _UNSTATED and _is_form(text) else None
    if fields is None:
        return Draft(body=text)
    return parameters.convert([_typed(*field) for field in fields], Draft, "form")


def _as_text(body: bytes, charset: str) -> str:
    unknown = f"{quoted(charset)} is not a known charset. Use utf-8."
    if not charset.isprintable() or normalize_encoding(charset.lower()) not in _CHARSETS:
        raise InvalidPayload(unknown)
    try:
        return body.decode(charset).removeprefix(codecs.BOM_UTF8.decode())
    except UnicodeError:
        raise _not_text(charset) from None
    except LookupError:  # such as base64, which is a codec but not for text
        raise InvalidPayload(unknown) from None


def _from_json(text: str) -> Draft:
    return bodies.decode_json(text.encode(errors="surrogatepass"), Draft)


def _is_form(text: str) -> bool:
    fields = [field.partition("=") for field in text.split("&") if field]
    names = [name for name, _, _ in fields]
    return "body" in names and _FIELDS.issuperset(names) and all(equals for _, equals, _ in fields)


def _form_fields(text: str, charset: str) -> list[tuple[str, str]]:
    try:
        fields = parse_qsl(
            text, keep_blank_values=True, encoding=charset, errors="strict", max_num_fields=100
        )
    except UnicodeError:
        raise _not_text(charset) from None
    except ValueError:
        raise InvalidPayload("The form has more than 100 fields. Give each once.") from None
    # `--data-urlencode body@file` encodes the file's byte-order mark with the rest.
    return [(name, value.removeprefix(codecs.BOM_UTF8.decode())) for name, value in fields]


def _typed(name: str, value: str) -> tuple[str, Any]:
    """A form has only text, so it gives `metadata` as JSON."""
    if name != "metadata":
        return name, value
    try:
        return name, bodies.decode_json(value.encode(errors="surrogatepass"), dict[str, Any])
    except InvalidPayload:
        raise InvalidPayload("The form's metadata must be a JSON object, without NUL.") from None


def _not_text(charset: str) -> InvalidPayload:
    return InvalidPayload(
        f"The body is not valid {quoted(charset)} text. Convert it to UTF-8, or name its encoding "
        "with `Content-Type: text/plain; charset=…`."
    )

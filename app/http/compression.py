"""gzip for JSON replies that are worth it."""

import gzip
from functools import lru_cache
from wsgiref.types import WSGIEnvironment

from flask import Response
from werkzeug.http import parse_accept_header

_GZIP_FROM_BYTES = 1400  # less than this fits in one packet anyway

_PLAIN = (("Vary", "Accept-Encoding"),)
_GZIPPED = (*_PLAIN, ("Content-Encoding", "gzip"))


def encode(environ: WSGIEnvironment, body: bytes) -> tuple[bytes, tuple[tuple[str, str], ...]]:
    """The body as it is to be sent, and the headers that say how."""
    if len(body) < _GZIP_FROM_BYTES:
        return body, ()
    if _takes_gzip(environ.get("HTTP_ACCEPT_ENCODING", "")):
        return _gzipped(body), _GZIPPED
    return body, _PLAIN


def compress(environ: WSGIEnvironment, response: Response) -> Response:
    pieces = response.response
    if (
        isinstance(pieces, list)
        and pieces
        and len(pieces[0]) >= _GZIP_FROM_BYTES
        and response.mimetype == "application/json"
    ):
        body, headers = encode(environ, response.get_data())
        response.set_data(body)
        response.headers.extend(headers)
    return response


@lru_cache(maxsize=32)
def _takes_gzip(accept_encoding: str) -> bool:
    return bool(parse_accept_header(accept_encoding)["gzip"])


@lru_cache(maxsize=1)  # a group's waiting polls all get the same bytes, one after another
def _gzipped(body: bytes) -> bytes:
    return gzip.compress(body, compresslevel=1)

"""Serves a file in pieces, with headers that keep a browser from ever running it."""

import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO
from urllib.parse import quote

import gevent
from flask import Request, Response
from werkzeug.wsgi import FileWrapper

from ..core.actors import TenantActor
from ..core.attachments import ANY_BYTES, Attachment
from .transfers import Places

# What a download holds in memory, and asks storage for at a time.
_PIECE_BYTES = 256 * 1024
_STALLED_SECONDS = 60

# A page may ask for every picture on its screen at once.
_places = Places("downloads", for_a_caller=50, in_all=200)


def respond(
    request: Request, actor: TenantActor, attachment: Attachment, file: IO[bytes]
) -> Response:
    response = Response(
        FileWrapper(file, _PIECE_BYTES),
        content_type=attachment.content_type,
        headers={
            "Content-Length": str(attachment.size),
            "Content-Disposition": _disposition(attachment),
            "Content-Security-Policy": "default-src 'none'; sandbox",
        },
    )
    response.make_conditional(request, accept_ranges=True, complete_length=attachment.size)
    response.response = _while_it_is_read(response.iter_encoded())
    until_sent = ExitStack()
    until_sent.enter_context(_places.one_for(actor))
    response.call_on_close(until_sent.close)
    return response


def _while_it_is_read(pieces: Iterable[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        # It interrupts gunicorn's write, which then closes the connection and logs no fault.
        with gevent.Timeout(_STALLED_SECONDS, OSError(errno.ECONNRESET, "The reader stalled")):
            yield piece


def _disposition(attachment: Attachment) -> str:
    kind = "attachment" if attachment.content_type == ANY_BYTES else "inline"
    plain = re.sub(r"[^\w .()+,-]", "_", attachment.name, flags=re.ASCII)  # for `curl -OJ`
    return f"{kind}; filename=\"{plain}\"; filename*=UTF-8''{quote(attachment.name, safe='')}"

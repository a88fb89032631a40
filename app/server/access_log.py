"""The request log. It names the route and not the URL, which may hold a ticket or a secret."""

import os
import select
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import gevent
import msgspec

from ..infra.environment import settings
from ..infra.logs import request_id

_STDERR = 2
_ATOMIC_BYTES = select.PIPE_BUF  # a longer write could be interleaved with another worker's

_lines = bytearray()


class _Line(msgspec.Struct, rename="camel", gc=False):
    time: datetime
    level: str
    logger: str
    message: str
    request_id: str | None
    tenant: str | None
    method: str
    route: str | None
    status: int
    ms: float


def add(environ: dict[str, Any], status: int, seconds: float) -> None:
    if status < 500 and not settings().log_requests:
        return
    line = _Line(
        time=datetime.now(UTC),
        level="info",
        logger="relay.requests",
        message="request",
        request_id=request_id.get(),
        tenant=environ.get("relay.tenant"),
        method=environ["REQUEST_METHOD"],
        route=environ.get("relay.route"),
        status=status,
        ms=int(seconds * 10_000) / 10,
    )
    # Not through the logging module, which takes about three times as long.
    encoded = msgspec.json.encode(line) + b"\n"
    if len(_lines) + len(encoded) > _ATOMIC_BYTES:
        _flush()
    if not _lines:
        gevent.get_hub().loop.run_callback(_flush)
    _lines.extend(encoded)


def _flush() -> None:
    """One write for the requests that ended together."""
    with suppress(OSError):
        if _lines:
            os.write(_STDERR, _lines)
    _lines.clear()

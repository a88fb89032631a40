"""The request log. It names the route and not the URL, which may hold a ticket or a secret."""

import os
import select
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import gevent
import msgspec
from gunicorn.glogging import Logger

from ..infra.environment import settings
from ..infra.logs import request_id

_STDERR = 2
_ATOMIC_BYTES = select.PIPE_BUF  # a longer write could be interleaved with another worker's

_lines = bytearray()


class AccessLog(Logger):  # type: ignore[misc]
    def access(self, resp: Any, _req: Any, environ: dict[str, Any], elapsed: timedelta) -> None:
        status = getattr(resp, "status_code", None) or 0
        if status < 500 and not settings().log_requests:
            return
        line = {
            "time": datetime.now(UTC),
            "level": "info",
            "logger": "relay.requests",
            "message": "request",
            "requestId": request_id.get(),
            "tenant": environ.get("relay.tenant"),
            "method": environ.get("REQUEST_METHOD"),
            "route": environ.get("relay.route"),
            "status": status,
            "ms": round(elapsed.total_seconds() * 1000, 1),
        }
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

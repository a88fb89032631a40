"""The request log. It names the route and not the URL, which may hold a ticket or a secret."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from gunicorn.glogging import Logger

from ..infra.environment import settings
from ..infra.logs import request_id

_STDERR = 2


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
        # Straight out: the logging module would cost a send a tenth of its time.
        with suppress(OSError):
            os.write(_STDERR, msgspec.json.encode(line) + b"\n")

"""The request log. It names the route and not the URL, which may hold a ticket or a secret."""

import logging
from datetime import timedelta
from typing import Any

from gunicorn.glogging import Logger

log = logging.getLogger("relay.requests")


class AccessLog(Logger):  # type: ignore[misc]
    def access(self, resp: Any, _req: Any, environ: dict[str, Any], elapsed: timedelta) -> None:
        status = getattr(resp, "status_code", None) or 0
        if status >= 400 or self.cfg.accesslog:
            fields = {
                "method": environ.get("REQUEST_METHOD"),
                "route": environ.get("relay.route"),
                "status": status,
                "ms": round(elapsed.total_seconds() * 1000, 1),
            }
            log.info("request", extra={"fields": fields})

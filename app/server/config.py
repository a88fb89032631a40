"""gunicorn's settings. The arbiter imports this, so it must not import what gevent has to patch."""

import resource
import sys
from typing import Any

from ..core.errors import SetupError
from ..infra import logs
from ..infra.environment import settings

# Room for sends and idle keep-alive connections when every feed is taken.
_CONNECTIONS_BESIDE_FEEDS = 5000


def options() -> dict[str, Any]:
    try:
        current = settings()
    except SetupError as error:
        sys.exit(f"Relay cannot start.\n{error}")
    connections = current.max_feeds_per_process + _CONNECTIONS_BESIDE_FEEDS
    _raise_file_limit(connections + 1000)
    host = f"[{current.host}]" if ":" in current.host else current.host
    return {
        "bind": f"{host}:{current.port}",
        "workers": current.web_concurrency,
        "worker_class": f"{__package__}.worker.RelayWorker",
        "worker_connections": connections,
        "backlog": 4096,
        # Heroku's router reuses a connection for 90 s, and must be the one to close it.
        "keepalive": 95,
        "graceful_timeout": 8,
        "control_socket_disable": True,
        "logconfig_dict": logs.CONFIG,
        "logger_class": f"{__package__}.access_log.AccessLog",
    }


def _raise_file_limit(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        most = 10_240 if sys.platform == "darwin" else hard  # macOS refuses more, whatever it says
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, most)), hard))

"""gunicorn's settings. The arbiter imports this, so it must not import what gevent has to patch."""

import os
import resource
import shutil
import sys
import tempfile
from typing import Any

from ..core.errors import SetupError
from ..infra import logs
from ..infra.environment import settings

# Room for sends and idle keep-alive connections when every feed is taken.
_CONNECTIONS_BESIDE_FEEDS = 5000
_METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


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
        "workers": current.workers,
        "worker_class": f"{__package__}.worker.RelayWorker",
        "worker_connections": connections,
        "backlog": 4096,
        # Heroku's router reuses a connection for 90 s, and must be the one to close it.
        "keepalive": 95,
        "graceful_timeout": 8,
        "control_socket_disable": True,
        # RELAY_TRUSTED_PROXIES alone decides whose headers count, whatever a buildpack has set.
        "secure_scheme_headers": {},
        "forwarder_headers": "",
        "on_starting": _on_starting,
        "child_exit": _on_worker_exit,
        "on_exit": _on_exit,
        "logconfig_dict": logs.CONFIG,
        "logger_class": f"{__package__}.access_log.AccessLog",
    }


def _on_starting(arbiter: Any) -> None:
    # A new one for each start, or the last run's counts would be added to this one's.
    os.environ[_METRICS_FOLDER] = tempfile.mkdtemp(prefix="relay-metrics-")
    if settings().workers < settings().web_concurrency:
        arbiter.log.warning(
            "Starting %d workers, since RELAY_CONNECTIONS is too few for WEB_CONCURRENCY",
            settings().workers,
        )


def _on_worker_exit(_arbiter: Any, worker: Any) -> None:
    from prometheus_client import multiprocess  # noqa: PLC0415 (it reads the folder's name)

    multiprocess.mark_process_dead(worker.pid)  # type: ignore[no-untyped-call]


def _on_exit(_arbiter: Any) -> None:
    shutil.rmtree(os.environ[_METRICS_FOLDER], ignore_errors=True)


def _raise_file_limit(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        most = 10_240 if sys.platform == "darwin" else hard  # macOS refuses more, whatever it says
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, most)), hard))

"""gunicorn's settings. The arbiter imports this, so it must not import what gevent has to patch."""

import os
import shutil
import sys
import tempfile
from typing import Any

from ..core.errors import SetupError
from ..infra import logs, machine
from ..infra.environment import settings

_METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


def options() -> dict[str, Any]:
    try:
        current = settings()
        machine.raise_file_limit()
    except SetupError as error:
        sys.exit(f"Relay cannot start.\n{error}")
    host = f"[{current.host}]" if ":" in current.host else current.host
    return {
        "bind": f"{host}:{current.port}",
        "workers": current.workers,
        "worker_class": f"{__package__}.worker.RelayWorker",
        "worker_connections": machine.capacity().connections,
        "backlog": 4096,
        "graceful_timeout": 8,
        "control_socket_disable": True,
        "on_starting": _on_starting,
        "child_exit": _on_worker_exit,
        "on_exit": _on_exit,
        "logconfig_dict": logs.CONFIG,
    }


def _on_starting(arbiter: Any) -> None:
    # A new one for each start, or the last run's counts would be added to this one's.
    os.environ[_METRICS_FOLDER] = tempfile.mkdtemp(prefix="relay-metrics-")
    if settings().workers < settings().web_concurrency:
        arbiter.log.warning(
            "Starting %d workers, since RELAY_CONNECTIONS is too few for WEB_CONCURRENCY",
            settings().workers,
        )
    if (capacity := machine.capacity()).limited_by:
        arbiter.log.info(
            "Each worker takes up to %d feeds, to fit %s", capacity.feeds, capacity.limited_by
        )


def _on_worker_exit(_arbiter: Any, worker: Any) -> None:
    from prometheus_client import multiprocess  # noqa: PLC0415 (it reads the folder's name)

    multiprocess.mark_process_dead(worker.pid)  # type: ignore[no-untyped-call]


def _on_exit(_arbiter: Any) -> None:
    shutil.rmtree(os.environ[_METRICS_FOLDER], ignore_errors=True)

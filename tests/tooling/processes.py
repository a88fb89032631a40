"""Checks on processes that a test caused to exist."""

import time
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parents[2]


def survivors(processes, seconds=0):
    """Return those that are still running after waiting this long for them to end."""
    deadline = time.monotonic() + seconds
    while (left := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def _is_alive(process):
    # In a container nothing may reap orphans, so psutil.wait_procs would wait on zombies.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

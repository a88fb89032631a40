"""Postgres refuses to run as root, so root runs it as `nobody`."""

import os
import pwd
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import LocalServerError

_OWN_DESCRIPTORS = Path("/proc/self/fd")


def is_root() -> bool:
    return os.geteuid() == 0


def unprivileged() -> dict[str, Any]:
    """Return the Popen arguments that run a program as someone other than root."""
    if not is_root():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [], "cwd": "/"}


def hand_over(*paths: Path) -> None:
    """Give these files to the account that `unprivileged` programs run as."""
    if account := unprivileged():
        for path in paths:
            os.chown(path, account["user"], account["group"])


@contextmanager
def unprivileged_in(directory: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield the name under which such a program can open `directory`, and its Popen arguments.

    Root's home and temporary directories are 0700, so `nobody` cannot walk down to what it owns
    in them. Loosening them would expose everything else there; an inherited descriptor exposes
    this directory alone.
    """
    closed = [parent for parent in directory.parents if not parent.stat().st_mode & stat.S_IXOTH]
    if not (is_root() and closed):
        yield directory, unprivileged()
        return
    if not _OWN_DESCRIPTORS.is_dir():
        raise LocalServerError(
            f"Postgres runs as `nobody`, who may not enter {closed[-1]}. "
            "Run as an ordinary user, or keep the data in another place."
        )
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        yield _OWN_DESCRIPTORS / str(descriptor), {**unprivileged(), "pass_fds": [descriptor]}
    finally:
        os.close(descriptor)

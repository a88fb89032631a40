"""What the machine, container or dyno allows this process."""

import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from ..core.capacity import MIB, Capacity, plan
from .environment import settings

_MOST_FILES_ON_MACOS = 10_240  # it refuses more, whatever its hard limit says


@cache
def capacity() -> Capacity:
    return plan(settings(), file_limit=_file_limit(), memory_bytes=memory_limit())


def raise_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < capacity().descriptors:
        resource.setrlimit(resource.RLIMIT_NOFILE, (capacity().descriptors, hard))


def memory_limit(root: Path = Path("/")) -> int:
    """In bytes: the least of the machine's memory, its control groups' limits and a dyno's size."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _control_group_files(root):
        with suppress(OSError, ValueError):  # it is absent, or says "max"
            limits.append(int(file.read_text()))
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["DYNO_RAM"]) * MIB)  # Heroku's Python buildpack sets it
    return min(limits)


def _control_group_files(root: Path) -> Iterator[Path]:
    """Where cgroup v2 and v1 keep a limit, for this process's groups and every group above them."""
    groups = {PurePosixPath("/")}  # a container often sees its own group as the top one
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                groups |= {PurePosixPath(name), *PurePosixPath(name).parents}
    for group in groups:
        yield root / f"sys/fs/cgroup{group}/memory.max"
        yield root / f"sys/fs/cgroup{group}/memory.high"
        yield root / f"sys/fs/cgroup/memory{group}/memory.limit_in_bytes"


def _file_limit() -> int:
    """The most that this process could raise its own limit to."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = sys.maxsize if hard == resource.RLIM_INFINITY else hard
    return min(most, max(soft, _MOST_FILES_ON_MACOS)) if sys.platform == "darwin" else most

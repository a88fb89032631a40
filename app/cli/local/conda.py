"""Keeps servers from conda-forge in a cache, for machines that have none installed."""

import fcntl
import shutil
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import click

from .child import Child
from .errors import LocalServerError
from .places import cache_dir

# Whatever the caller's umask, `nobody` has to be able to run what root installs.
_PUBLIC_UMASK = 0o022


def is_available() -> bool:
    return find_spec("rattler") is not None


def environment(name: str, alternatives: Sequence[str]) -> Path | None:
    """Return a prefix that holds the first of these packages that can be had, if any can."""
    prefix = cache_dir() / name
    # Packages have their prefix written into them, so they cannot be built aside and renamed.
    done = prefix / ".installed"
    if done.exists():
        return prefix
    if not is_available():
        return None
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        prefix.parent.chmod(0o777 & ~_PUBLIC_UMASK)
    except OSError as error:
        click.echo(f"Cannot download into {prefix.parent}: {error.strerror}", err=True)
        return None
    with (prefix.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if done.exists() or any(_install(package, prefix) for package in alternatives):
            done.touch()
            return prefix
    return None


def _install(package: str, prefix: Path) -> bool:
    click.echo(f"Downloading {package} from conda-forge into {prefix}", err=True)
    shutil.rmtree(prefix, ignore_errors=True)
    # In a process of its own, so that rattler's native threads never meet a fork or gevent.
    # -P keeps this folder off the module path, where its files would hide libraries.
    command = [sys.executable, "-P", str(Path(__file__).with_name("conda_install.py"))]
    try:
        Child("The download", [*command, package, prefix], umask=_PUBLIC_UMASK).finish()
    except LocalServerError:
        return False
    return True

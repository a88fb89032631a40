"""Where data and downloaded programs live by default."""

import os
from pathlib import Path

from .accounts import is_root


def default_data_dir() -> Path:
    if is_root():
        return Path("/var/lib/relay-dev")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "relay-dev"


def cache_dir() -> Path:
    # Postgres runs as `nobody`, who cannot run a program from inside root's home.
    default = Path("/var/cache") if is_root() else Path.home() / ".cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or default) / "relay-dev"

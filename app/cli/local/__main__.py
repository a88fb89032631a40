"""Tells the scripts in bin/ whether a server can be run: python -m app.cli.local postgres."""

import sys

from .errors import LocalServerError
from .programs import postgres_bin_dir, redis_server

try:
    if sys.argv[1] == "postgres":
        postgres_bin_dir()
    else:
        redis_server()
except LocalServerError:
    sys.exit(1)

"""Relay, with a resolver that hangs for as long as the file named by SLOW_DNS exists."""

import os
import socket
from pathlib import Path

from gevent import monkey

from wsgi import app  # noqa: F401

resolve, sleep = monkey.get_original("socket", "getaddrinfo"), monkey.get_original("time", "sleep")


def resolve_slowly(*arguments, **options):
    while Path(os.environ["SLOW_DNS"]).exists():
        sleep(0.05)
    return resolve(*arguments, **options)


monkey.saved[socket.__name__]["getaddrinfo"] = resolve_slowly

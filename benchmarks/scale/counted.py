"""Relay as gunicorn loads it, with a route that counts its greenlets."""

import gc

from greenlet import greenlet

from wsgi import app

__all__ = ["app"]


@app.get("/greenlets")
def count_greenlets() -> str:
    return str(
        sum(issubclass(type(thing), greenlet) and not thing.dead for thing in gc.get_objects())
    )

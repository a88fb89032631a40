"""Background work that outlives any failure."""

import logging
from collections.abc import Callable

import gevent
from gevent.event import Event

from ..core.errors import Unavailable

log = logging.getLogger("relay.background")


def repeat(work: Callable[[], object], *, every: float, wake: Event | None = None) -> None:
    """Calls `work` for as long as the process lives: `every` seconds apart, or when woken."""
    gevent.spawn(_loop, work, every, wake or Event())


def _loop(work: Callable[[], object], every: float, wake: Event) -> None:
    while True:
        wake.clear()
        try:
            work()
        except Unavailable:
            pass  # the database and the broker log their own outages, once each
        except Exception:
            log.exception("%s failed", work.__qualname__)
        wake.wait(every)


class Outage:
    """Logs when a service goes away and when it is back, and nothing in between."""

    def __init__(self, service: str) -> None:
        self._service = service
        self.is_on = False

    def begin(self, cause: str) -> None:
        if not self.is_on:
            log.warning("%s is unavailable: %s", self._service, cause)
        self.is_on = True

    def end(self) -> None:
        if self.is_on:
            log.info("%s is back", self._service)
        self.is_on = False

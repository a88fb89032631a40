"""Shares out the process's one thread, for work whose length a caller's input decides.

Yielding between such requests would not do: a hundred of them would each run once for every step
of someone else's send.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from weakref import WeakValueDictionary

import gevent

from .callers import on_behalf_of
from .fair_queue import FairQueue

_PATIENCE_SECONDS = 3.0
# Less work than this is not worth a pause.
_SLICE_SECONDS = 0.002


class _Thread:
    def __init__(self) -> None:
        self._among_tenants = FairQueue(1, is_among_tenants=True)
        self._within_tenant: WeakValueDictionary[str, FairQueue] = WeakValueDictionary()
        self._worked_seconds = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        caller = on_behalf_of.get()
        colleagues = self._within_tenant.setdefault(caller.tenant_id, FairQueue(1))
        with (
            colleagues.turn(caller.id, _PATIENCE_SECONDS),
            self._among_tenants.turn(caller.tenant_id, _PATIENCE_SECONDS),
        ):
            started_at = time.monotonic()
            try:
                yield
            finally:
                self._rest_after(time.monotonic() - started_at)

    def _rest_after(self, seconds: float) -> None:
        self._worked_seconds += seconds
        if self._worked_seconds > _SLICE_SECONDS:
            rest, self._worked_seconds = self._worked_seconds, 0.0
            gevent.get_hub().loop.update_now()  # or the timer would count the work as rest
            gevent.sleep(rest)


_thread = _Thread()


def computing(*, is_long: bool = True) -> AbstractContextManager[None]:
    """Wraps work that never waits. Callers take turns, and together get half of the time."""
    return _thread.turn() if is_long else nullcontext()

"""How a process shares its background work between tenants.

Work runs only in its tenant's turn. Turns are short and go round in order, so a tenant with much
to do delays another by one batch, and all of the work together usually holds one connection.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import islice
from typing import TypeVar
from weakref import WeakValueDictionary

import gevent
from gevent.lock import BoundedSemaphore

from ..core.errors import Refusal

T = TypeVar("T")

# Long enough that a small job ends in its first turn.
_TURN_SECONDS = 0.05
# A turn may be stuck on a lock or on storage. After this long, one more starts beside it.
_PATIENCE_SECONDS = 0.25

_first_place = BoundedSemaphore(1)
_both_places = BoundedSemaphore(2)
# A tenant has one turn at a time, however many kinds of work it has.
_tenant_places: WeakValueDictionary[str, BoundedSemaphore] = WeakValueDictionary()


class _Turn:
    def __init__(self, tenant_id: str) -> None:
        self._tenant_place = _tenant_places.setdefault(tenant_id, BoundedSemaphore())
        self._held = ExitStack()
        self.ends_at = 0.0

    def begin(self) -> None:
        self._held.enter_context(self._tenant_place)
        self._held.enter_context(_both_places)
        if _first_place.acquire(timeout=_PATIENCE_SECONDS):
            self._held.callback(_first_place.release)
        self.ends_at = time.monotonic() + _TURN_SECONDS

    def end(self) -> None:
        self._held.close()
        gevent.sleep(0)  # or this greenlet would retake its places ahead of those waiting


_current: ContextVar[_Turn | None] = ContextVar("turn", default=None)


@contextmanager
def taking(tenant_id: str) -> Iterator[None]:
    turn = _Turn(tenant_id)
    token = _current.set(turn)
    try:
        turn.begin()
        yield
    finally:
        _current.reset(token)
        turn.end()


def end_turn(*, rest: float = 0) -> None:
    """Lets other tenants work. Call it between batches, with no connection held.

    The next turn starts after `rest` seconds at the earliest. In a command this does nothing.
    """
    turn = _current.get()
    if turn and (rest or time.monotonic() >= turn.ends_at):
        turn.end()
        gevent.sleep(rest)
        turn.begin()


def finish(batches: Iterator[None]) -> None:
    for _ in batches:
        end_turn()


def despite_failures(
    items: Iterable[T], work: Callable[[T], object], check: Callable[[], object]
) -> None:
    """Works on every item, even after one fails, and raises the first failure at the end.

    `check` runs after each failure, and raises if the other items would fail too.
    """
    first_failure = None
    for item in items:
        try:
            work(item)
        except Exception as failure:  # noqa: BLE001
            check()
            first_failure = first_failure or failure
        end_turn()
    if first_failure:
        raise first_failure


_BATCHES_IN_A_REQUEST = 20


def run_briefly(batches: Iterator[None]) -> None:
    """For a request whose deletion has committed, and so must not be refused any more."""
    with suppress(Refusal):
        for _ in islice(batches, _BATCHES_IN_A_REQUEST):
            pass

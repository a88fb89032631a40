"""Runs storage's blocking calls in threads, and gives up on those that make no progress."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar, cast
from weakref import WeakValueDictionary

from gevent.lock import BoundedSemaphore
from gevent.threadpool import ThreadPool
from obstore.exceptions import BaseError

from ...core.errors import StorageFailed
from ..loops import Outage

T = TypeVar("T")

# A request waits this long for each step, and this long for a thread. Routers give up after 30 s.
PROMPT_SECONDS = 8
_QUEUE_SECONDS = 12

outage = Outage("Storage")


class Progress:
    """A long call notes each of its steps here."""

    def __init__(self) -> None:
        self.note()

    def note(self) -> None:
        self._noted_at = time.monotonic()

    def seconds_ago(self) -> float:
        return time.monotonic() - self._noted_at


class Lane:
    """Threads for one kind of call, so that writes which hang leave reads working."""

    def __init__(self, threads: int) -> None:
        # Not the hub's own pool: slow storage would hold up its DNS lookups.
        self._threads = ThreadPool(threads)
        self._free = BoundedSemaphore(threads)
        self._share = threads // 2
        self._shares: WeakValueDictionary[str, BoundedSemaphore] = WeakValueDictionary()
        self._last_stall_at = 0.0

    def call(
        self,
        work: Callable[[], T],
        *,
        caller: str | None = None,
        patience: float = PROMPT_SECONDS,
        progress: Progress | None = None,
    ) -> T:
        """Raises FileNotFoundError or StorageFailed. One `caller` gets at most half the threads."""

        def outcome() -> T | Exception:
            try:
                return work()
            except (OSError, BaseError, ValueError) as error:
                return error  # the pool would print it if it were raised

        progress = progress or Progress()

        def end(_: object) -> None:
            if progress.seconds_ago() >= patience:
                self._last_stall_at = time.monotonic()
            until_done.close()

        with self._place(caller, max(patience, _QUEUE_SECONDS)) as place:
            progress.note()
            running = self._threads.spawn(outcome)
            # A thread cannot be stopped, so it keeps its place after its caller has given up.
            until_done = place.pop_all()
            running.rawlink(end)
        while not running.ready():
            if progress.seconds_ago() >= patience:
                raise failure(f"it has not answered for {patience} s")
            running.wait(patience - progress.seconds_ago())
        result = cast("T | Exception", running.get())
        if isinstance(result, FileNotFoundError):
            raise result
        if isinstance(result, Exception):
            raise failure(result) from None
        return result

    @contextmanager
    def _place(self, caller: str | None, patience: float) -> Iterator[ExitStack]:
        gates, arrived_at = [self._free], time.monotonic()
        if caller:
            gates.insert(0, self._shares.setdefault(caller, BoundedSemaphore(self._share)))
        with ExitStack() as place:
            for gate in gates:
                if not gate.acquire(timeout=max(arrived_at + patience - time.monotonic(), 0)):
                    raise failure(f"earlier calls have kept it busy for {patience} s")
                place.callback(gate.release)
            if self._last_stall_at > arrived_at:  # this call would most likely stall too
                raise failure("the call before this one hung")
            yield place


def failure(error: Exception | str) -> StorageFailed:
    # After its first line, the library's message is a dump of its own structures.
    cause = str(error).partition("\n")[0]
    outage.begin(cause)
    return StorageFailed(f"Storage failed: {cause}")


reads = Lane(16)
deletes = Lane(16)
# Each thread holds up to two parts, so together these bound what a process spends on writes.
writes = Lane(4)

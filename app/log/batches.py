"""Group commit: whatever is waiting for a tenant is written under one lock and one commit."""

import time
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Generic, NamedTuple, TypeVar

import gevent
import msgspec
from gevent.event import AsyncResult
from sqlalchemy import Connection, exc

from ..core.errors import AccessEnded, TooMuchAtOnce, Unavailable
from ..infra.callers import Caller, on_behalf_of
from ..infra.metrics import BATCH_SIZE
from ..infra.postgres.database import database
from . import changes
from .events import Appended, Event

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Result = TypeVar("Result")

_LARGEST_BATCH = 200
_SMALLEST_HALF = 16  # fewer are not worth a second commit
# The costliest items take 20 ms each, and everyone else in the batch waits for them.
_MOST_FROM_ONE_CALLER = 8
_LONGEST_QUEUE = 5000  # about two seconds of work
_LONGEST_OWN_QUEUE = 1000
_LONGEST_OWN_WAIT_SECONDS = 2.0


class _Written(msgspec.Struct, Generic[Outcome]):
    after: str
    at: datetime
    outcomes: list[Outcome]


class _Waiting(NamedTuple, Generic[Item, Result]):
    item: Item
    result: "AsyncResult[Result]"
    since: float


class _Queue(Generic[Item, Result]):
    """One tenant's waiting items. Its callers take turns, and each one's items keep their order."""

    def __init__(self) -> None:
        self.length = 0
        self._by_caller: dict[str, deque[_Waiting[Item, Result]]] = {}
        self._taken_at = 0.0

    def add(self, caller: str, waiting: _Waiting[Item, Result]) -> None:
        own = self._by_caller.get(caller)
        # The wait is measured up to the last batch, so that an outage is not blamed on the caller.
        if own and (
            len(own) >= _LONGEST_OWN_QUEUE
            or (
                len(own) > _MOST_FROM_ONE_CALLER
                and self._taken_at - own[0].since > _LONGEST_OWN_WAIT_SECONDS
            )
        ):
            raise TooMuchAtOnce
        if self.length >= _LONGEST_QUEUE:
            raise Unavailable("Too many writes are waiting for this tenant. Try again shortly.")
        self._by_caller.setdefault(caller, deque()).append(waiting)
        self.length += 1

    def take(self, most: int) -> list[_Waiting[Item, Result]]:
        batch: list[_Waiting[Item, Result]] = []
        for caller in list(self._by_caller)[:most]:
            own = self._by_caller.pop(caller)
            count = min(len(own), _MOST_FROM_ONE_CALLER, most - len(batch))
            batch += [own.popleft() for _ in range(count)]
            if own:
                self._by_caller[caller] = own  # at the back
            if len(batch) == most:
                break
        self.length -= len(batch)
        self._taken_at = time.monotonic()
        return batch

    def take_all(self) -> list[_Waiting[Item, Result]]:
        by_caller, self._by_caller, self.length = self._by_caller, {}, 0
        return [waiting for own in by_caller.values() for waiting in own]


class Batches(Generic[Item, Outcome, Result]):
    """Feeds one of the batch SQL functions, with a writer greenlet for each busy tenant.

    `settle` turns an item's outcome into its caller's result, and the event to publish, if any.
    """

    def __init__(
        self,
        function: str,
        outcome: type[Outcome],
        settle: Callable[[Item, Outcome, datetime], tuple[Result, Event | None]],
    ) -> None:
        self._function = function
        self._statement = f"SELECT {function}(%s, %s, %s)::text"
        self._decode = msgspec.json.Decoder(_Written[outcome]).decode  # type: ignore[valid-type]
        self._settle = settle
        self._queues: dict[str, _Queue[Item, Result]] = {}

    def submit(self, tenant_id: str, item: Item) -> Result:
        """Returns once the item is committed and published."""
        queue = self._queues.get(tenant_id)
        if queue is None:
            queue = self._queues[tenant_id] = _Queue()
            gevent.spawn(self._drain, tenant_id, queue)
        result: AsyncResult[Result] = AsyncResult()
        queue.add(on_behalf_of.get().id, _Waiting(item, result, time.monotonic()))
        return result.get()  # type: ignore[return-value]

    def write_within(self, change: changes.Change, item: Item) -> Result:
        """For an item that has to commit together with another change, or not at all."""
        [result], appended = self._call(change.connection, change.tenant_id, [item])
        change.adopt(appended.events)
        return result

    def _drain(self, tenant_id: str, queue: _Queue[Item, Result]) -> None:
        on_behalf_of.set(Caller(tenant_id, self._function))
        size = 0
        try:
            while queue.length:
                # A batch takes half of the requests in flight. One large batch would leave Postgres
                # and this process idle by turns.
                size = min(_LARGEST_BATCH, max(_SMALLEST_HALF, (queue.length + size + 1) // 2))
                size = self._write_next(tenant_id, queue, size)
        finally:
            del self._queues[tenant_id]

    def _write_next(self, tenant_id: str, queue: _Queue[Item, Result], most: int) -> int:
        """Answers a batch, with its results or its errors, and returns its size."""
        batch: list[_Waiting[Item, Result]] = []
        written: list[tuple[list[_Waiting[Item, Result]], list[Result], Appended]] = []
        failure = None
        try:
            with database.connect(to_lock=tenant_id) as connection:
                # Taken only now, to include items that came during the wait.
                batch = queue.take(most)
                parts = [batch]
                for part in parts:
                    try:
                        items = [waiting.item for waiting in part]
                        written.append((part, *self._call(connection, tenant_id, items)))
                    except (exc.DataError, exc.IntegrityError) as error:
                        if len(part) == 1:
                            part[0].result.set_exception(error)
                        else:  # one bad item must not fail its neighbours
                            parts += [[waiting] for waiting in part]
        except Exception as error:  # noqa: BLE001 (each caller raises it)
            failure = error
            if isinstance(error, Unavailable) or not batch:
                batch += queue.take_all()  # the queued items would only wait and fail likewise
        for part, results, appended in written:
            changes.publish(tenant_id, appended)
            BATCH_SIZE.observe(len(part))
            for waiting, result in zip(part, results, strict=True):
                waiting.result.set(result)
        for waiting in batch:
            if failure and not waiting.result.ready():
                waiting.result.set_exception(failure)
        return len(batch)

    def _call(
        self, connection: Connection, tenant_id: str, items: list[Item]
    ) -> tuple[list[Result], Appended]:
        parameters = (tenant_id, changes.new_id(), msgspec.json.encode(items).decode())
        reply = connection.exec_driver_sql(self._statement, parameters).scalar()
        if reply is None:
            raise AccessEnded
        written = self._decode(reply)
        at = written.at.astimezone(UTC)
        settled = [
            self._settle(item, outcome, at)
            for item, outcome in zip(items, written.outcomes, strict=True)
        ]
        events = [event for _, event in settled if event]
        return [result for result, _ in settled], Appended(written.after, events, at.timestamp())

"""Group commit: whatever is waiting for a tenant is written under one lock and one commit."""

from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Generic, NamedTuple, TypeVar

import gevent
import msgspec
from gevent.event import AsyncResult
from sqlalchemy import exc

from ..core.errors import Unauthorized, Unavailable
from ..core.events import Appended, Event
from ..infra.database import database
from ..infra.metrics import BATCH_SIZE
from . import log

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Result = TypeVar("Result")

_LARGEST_BATCH = 200
_SMALLEST_HALF = 16  # fewer are not worth a second commit
_LONGEST_QUEUE = 5000  # about two seconds of work


class _Written(msgspec.Struct, Generic[Outcome]):
    after: str
    at: datetime
    outcomes: list[Outcome]


class _Waiting(NamedTuple, Generic[Item, Result]):
    item: Item
    result: "AsyncResult[Result]"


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
        self._statement = f"SELECT {function}(%s, %s, %s)::text"
        self._decode = msgspec.json.Decoder(_Written[outcome]).decode  # type: ignore[valid-type]
        self._settle = settle
        self._queues: dict[str, deque[_Waiting[Item, Result]]] = {}

    def submit(self, tenant_id: str, item: Item) -> Result:
        """Returns once the item is committed and published."""
        queue = self._queues.get(tenant_id)
        if queue is None:
            queue = self._queues[tenant_id] = deque()
            gevent.spawn(self._drain, tenant_id, queue)
        elif len(queue) >= _LONGEST_QUEUE:
            raise Unavailable("Too many writes are waiting for this tenant. Try again shortly.")
        result: AsyncResult[Result] = AsyncResult()
        queue.append(_Waiting(item, result))
        return result.get()  # type: ignore[return-value]

    def _drain(self, tenant_id: str, queue: deque[_Waiting[Item, Result]]) -> None:
        try:
            batch: list[_Waiting[Item, Result]] = []
            while queue:
                # Half of those who are writing, so that Postgres stores one half while this process
                # answers the other and reads its next requests. Together, each would wait its turn.
                size = max(_SMALLEST_HALF, (len(queue) + len(batch) + 1) // 2)
                batch = [queue.popleft() for _ in range(min(len(queue), size, _LARGEST_BATCH))]
                try:
                    self._write(tenant_id, batch)
                except Exception as error:  # noqa: BLE001 (each caller raises it)
                    if isinstance(error, Unavailable):
                        # Those behind have waited as long, and would wait as long again.
                        batch.extend(queue)
                        queue.clear()
                    for waiting in batch:
                        if not waiting.result.ready():
                            waiting.result.set_exception(error)
        finally:
            del self._queues[tenant_id]

    def _write(self, tenant_id: str, batch: list[_Waiting[Item, Result]]) -> None:
        items = msgspec.json.encode([waiting.item for waiting in batch]).decode()
        try:
            with database.connect(turn=log.turn(tenant_id)) as connection:
                parameters = (tenant_id, log.new_id(), items)
                reply = connection.exec_driver_sql(self._statement, parameters).scalar()
        except (exc.DataError, exc.IntegrityError) as error:
            if len(batch) == 1:
                batch[0].result.set_exception(error)
                return
            for waiting in batch:  # one bad item must not fail its neighbours
                self._write(tenant_id, [waiting])
            return
        if reply is None:
            raise Unauthorized("The tenant is disabled or deleted.")

        written = self._decode(reply)
        at = written.at.astimezone(UTC)
        settled = [
            self._settle(waiting.item, outcome, at)
            for waiting, outcome in zip(batch, written.outcomes, strict=True)
        ]
        events = [event for _, event in settled if event]
        log.publish(tenant_id, Appended(written.after, events, at.timestamp()))
        BATCH_SIZE.observe(len(batch))
        for waiting, (result, _) in zip(batch, settled, strict=True):
            waiting.result.set(result)

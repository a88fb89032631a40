"""One round trip and one commit for the small batches of many tenants.

A shared commit waits for no tenant. One that is locked, busy, slow or failing goes on alone.
"""

from collections import deque
from collections.abc import Sequence
from typing import Protocol

import gevent
import msgspec
from cachetools import TTLCache
from psycopg2 import errors
from sqlalchemy import Connection, exc

from ..infra.callers import Caller, on_behalf_of
from ..infra.metrics import BATCH_SIZE
from ..infra.postgres.database import database, is_outage
from . import changes
from .events import Appended

# A tenant with more items waiting than this fills a commit well enough by itself.
_LARGEST_PART = 8
_MOST_ITEMS = 64
_SMALLEST_HALF = 16  # fewer are not worth a second commit
_KEPT_OUT_SECONDS = 5
_MOST_KEPT_OUT = 10_000
# In the queue for connections, all shared commits count as one tenant.
_PAYER = "shared commits"

_NOT_WRITTEN = msgspec.Raw(b"null")
_LOCK_WAITS = (errors.LockNotAvailable, errors.DeadlockDetected)


class Part(msgspec.Struct):
    kind: str
    tenant: str
    items: Sequence[object]


class _Committed(msgspec.Struct):
    # For each part that there was time for, what its function returned.
    replies: list[msgspec.Raw]
    ran_out_of_time: bool = False


_decode = msgspec.json.Decoder(_Committed).decode


class Sharer(Protocol):
    """One tenant's items of one kind. Each offer ends in one call of one of the last three."""

    tenant_id: str

    def count_waiting(self) -> int: ...
    def take_part(self, most: int) -> Part: ...
    def read_part(self, reply: msgspec.Raw) -> Appended: ...
    def answer_part(self) -> None: ...
    def fail(self, error: Exception) -> None: ...
    def go_alone(self) -> None: ...


def next_size(waiting: int, in_last_commit: int) -> int:
    """Half of what is in flight. One large batch would leave Postgres and Relay idle by turns."""
    return max(_SMALLEST_HALF, (waiting + in_last_commit + 1) // 2)


class SharedCommits:
    def __init__(self) -> None:
        self._offered: deque[Sharer] = deque()
        self._kept_out: TTLCache[str, bool] = TTLCache(_MOST_KEPT_OUT, _KEPT_OUT_SECONDS)
        self._is_running = False

    def offer(self, sharer: Sharer) -> None:
        if sharer.tenant_id in self._kept_out:
            sharer.go_alone()
            return
        self._offered.append(sharer)
        if not self._is_running:
            self._is_running = True
            gevent.spawn(self._run)

    def keep_out(self, tenant_id: str) -> None:
        """For a while, since its next batch would probably cost the others as its last one did."""
        self._kept_out[tenant_id] = True

    def _run(self) -> None:
        on_behalf_of.set(Caller(_PAYER, _PAYER))
        size = 0
        try:
            while self._offered:
                size = self._commit_next(next_size(len(self._offered), size))
        finally:
            self._is_running = False

    def _commit_next(self, most_parts: int) -> int:
        """Returns how many parts it took."""
        taken: list[Sharer] = []
        try:
            with database.connect(to_lock=_PAYER) as connection:
                # Taken only now, to include items that came during the wait.
                parts = self._take(most_parts, into=taken)
                committed = _write(connection, parts)
            replies = dict(zip(taken, committed.replies, strict=False))
            written = {
                sharer: sharer.read_part(reply)
                for sharer, reply in replies.items()
                if reply != _NOT_WRITTEN
            }
        except Exception as error:  # noqa: BLE001 (each caller raises it)
            # Postgres is away, so the others would only wait and fail likewise.
            offered, self._offered = self._offered, deque()
            for sharer in (*taken, *offered):
                sharer.fail(error)
            return 0

        if committed.ran_out_of_time:  # the more time a part took, the likelier it was the last
            self.keep_out(taken[len(replies) - 1].tenant_id)
        for sharer in taken:
            if sharer not in written:
                sharer.go_alone()
        if written:
            changes.publish([(sharer.tenant_id, events) for sharer, events in written.items()])
            BATCH_SIZE.observe(
                sum(len(p.items) for p, s in zip(parts, taken, strict=True) if s in written)
            )
        for sharer in written:
            sharer.answer_part()
        return len(taken)

    def _take(self, most_parts: int, into: list[Sharer]) -> list[Part]:
        parts: list[Part] = []
        items = 0
        while self._offered and len(parts) < most_parts and items < _MOST_ITEMS:
            sharer = self._offered.popleft()
            if sharer.count_waiting() > _LARGEST_PART:
                sharer.go_alone()
            else:
                into.append(sharer)
                parts.append(sharer.take_part(_LARGEST_PART))
                items += len(parts[-1].items)
        return parts


def _write(connection: Connection, parts: list[Part]) -> _Committed:
    if not parts:
        return _Committed([])
    parameters = (changes.new_id(), msgspec.json.encode(parts).decode())
    try:
        reply = connection.exec_driver_sql("SELECT relay_share_commit(%s, %s)::text", parameters)
    except exc.DBAPIError as error:
        if is_outage(error) and not isinstance(error.orig, _LOCK_WAITS):
            raise
        return _Committed([])  # all was rolled back, and only the tenant at fault will fail alone
    return _decode(reply.scalar_one())


shared_commits = SharedCommits()

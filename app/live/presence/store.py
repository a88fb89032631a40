"""Presence as Redis holds it. docs/presence.md lists the keys."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import gevent
import msgspec
from redis.commands.core import Script

from ...core.errors import Unavailable
from ...core.names import ExternalId, UserId
from ...infra.broker import broker

HOLD_SECONDS = 90
# Long enough for every process to end its rest after a failure and report all of its users.
SETTLE_SECONDS = 3
# Every process learns of an erasure within a few seconds, even without Redis.
_ERASED_SECONDS = 15

_BEAT = Script(None, Path(__file__).with_name("beat.lua").read_bytes())  # type: ignore[arg-type]


class Report(NamedTuple):
    tenant_id: str
    user_id: UserId
    external_id: ExternalId
    was_announced: bool
    grace_ms: int = 0  # zero while the user is connected to this process
    left_ms_ago: int = 0


class PresenceChange(msgspec.Struct, array_like=True, frozen=True):
    """Not a tuple, which would refuse a field that a newer release appends."""

    user_id: UserId
    external_id: ExternalId
    is_online: bool


class Beat(NamedTuple):
    epoch: int
    now_ms: int


def beat(reports: Sequence[Report]) -> Beat:
    lifetimes = (HOLD_SECONDS * 1000, SETTLE_SECONDS * 1000)
    with broker.commands() as client:
        arguments = (broker.process_id, msgspec.json.encode(reports), *lifetimes)
        return Beat(*_BEAT(args=arguments, client=client))


def changes_since(places: Mapping[str, int]) -> tuple[int, dict[str, list[PresenceChange]]]:
    """Each tenant's changes from its place on, the latest for each user, and the next place.

    A place is a time in milliseconds, since that is what a stream's ids start with.
    """
    with broker.commands() as client, client.pipeline() as pipeline:
        pipeline.time()
        for tenant_id, place in places.items():
            pipeline.xrange(f"presence:changes:{tenant_id}", place)
        (seconds, microseconds), *streams = pipeline.execute()
    now_ms = seconds * 1000 + microseconds // 1000
    changes = {}
    for tenant_id, entries in zip(places, streams, strict=True):
        latest = {
            change.user_id: change
            for entry_id, fields in entries
            if int(entry_id.partition(b"-")[0]) < now_ms  # this millisecond may yet get more
            for change in msgspec.json.decode(fields[b"users"], type=list[PresenceChange])
        }
        if latest:
            changes[tenant_id] = list(latest.values())
    return now_ms, changes


def wait_until_settled() -> None:
    """Waits while Redis is being refilled, when it would report everyone as offline."""
    deadline = time.monotonic() + SETTLE_SECONDS + 1
    while time.monotonic() < deadline:
        with broker.commands() as client, client.pipeline() as pipeline:
            pipeline.get("presence:epoch")
            pipeline.time()
            epoch, (seconds, microseconds) = pipeline.execute()
        if epoch and seconds + microseconds / 1e6 - int(epoch) / 1000 >= SETTLE_SECONDS:
            return
        gevent.sleep(0.1)
    raise Unavailable("Presence is being rebuilt after Redis restarted. Try again shortly.")


def online(tenant_id: str) -> list[UserId]:
    with broker.commands() as client:
        seconds, _ = client.time()
        recent: Any = client.zrangebyscore(_roster(tenant_id), seconds - 2 * HOLD_SECONDS, "+inf")
        user_ids = [UserId(user_id.decode()) for user_id in recent]
        marks: Any = (
            client.mget([f"presence:{user_id}" for user_id in user_ids]) if user_ids else []
        )
    return [user_id for user_id, mark in zip(user_ids, marks, strict=True) if mark]


def look_up(tenant_id: str, user_ids: list[UserId]) -> list[tuple[bool, datetime | None]]:
    """Whether each user is online, and when they were last seen."""
    if not user_ids:
        return []
    with broker.commands() as client, client.pipeline() as pipeline:
        pipeline.mget([f"presence:{user_id}" for user_id in user_ids])
        pipeline.zmscore(_roster(tenant_id), list(user_ids))
        marks, scores = pipeline.execute()
    return [
        (mark is not None, datetime.fromtimestamp(score, UTC) if score else None)
        for mark, score in zip(marks, scores, strict=True)
    ]


def take_offline(tenant_id: str, user_id: UserId, external_id: ExternalId) -> None:
    """Takes the user offline with no grace. The next sweep announces it."""
    with broker.commands() as client, client.pipeline() as pipeline:
        pipeline.delete(f"presence:{user_id}", f"presence:holds:{user_id}")
        pipeline.zadd("presence:due", {tenant_id + user_id + external_id: 0}, xx=True)
        pipeline.execute()


def erase(tenant_id: str, user_id: UserId, external_id: ExternalId) -> None:
    stream = f"presence:changes:{tenant_id}"

    def withdraw_changes(pipeline: Any) -> None:
        """A stream entry can only be deleted whole, so its other users are announced again."""
        entries = {
            entry_id: msgspec.json.decode(fields[b"users"], type=list[PresenceChange])
            for entry_id, fields in pipeline.xrange(stream)
        }
        latest = {change.user_id: change for changes in entries.values() for change in changes}
        naming = [
            entry
            for entry, changes in entries.items()
            if any(c.user_id == user_id for c in changes)
        ]
        others = {
            c.user_id: latest[c.user_id]
            for entry in naming
            for c in entries[entry]
            if c.user_id != user_id
        }
        pipeline.multi()
        if naming:
            pipeline.xdel(stream, *naming)
        if others:
            pipeline.xadd(
                stream, {"users": msgspec.json.encode([*others.values()])}, nomkstream=True
            )

    with broker.commands() as client:
        with client.pipeline() as pipeline:
            # Otherwise a process that has not heard of the erasure would report the user again.
            pipeline.set(f"presence:erased:{user_id}", 1, ex=_ERASED_SECONDS)
            pipeline.delete(f"presence:{user_id}", f"presence:holds:{user_id}")
            pipeline.zrem("presence:due", tenant_id + user_id + external_id)
            pipeline.zrem(_roster(tenant_id), user_id)
            pipeline.execute()
        client.transaction(withdraw_changes, stream)


def purge(tenant_id: str) -> None:
    with broker.commands(deadline=30) as client:
        for due, _ in client.zscan_iter("presence:due", f"{tenant_id}*", count=1000):
            user_id = due[36:72].decode()
            client.zrem("presence:due", due)
            client.delete(f"presence:{user_id}", f"presence:holds:{user_id}")
        client.delete(_roster(tenant_id), f"presence:changes:{tenant_id}")


def _roster(tenant_id: str) -> str:
    return f"presence:tenant:{tenant_id}"

"""Tells Redis who is connected to this process. Holding a feed is the heartbeat."""

import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ...core.actors import UserActor
from ...core.errors import Unavailable
from ...core.names import UserId
from ...infra.environment import scaled
from ...infra.loops import repeat
from . import store
from .store import Report

_REFRESH_SECONDS = store.HOLD_SECONDS / 3
# A poll loop comes back within this time, so it costs Redis no more than a stream does.
_LINGER_SECONDS = 2.0
# With the sweep and the once-a-second frame, offline shows within 15 s.
_GRACE_MS = 10_000
# A deploy may leave clients nowhere to connect for a while, and they have not left.
_DRAIN_GRACE_MS = 45_000
_REPORTS_PER_BEAT = 500  # a script blocks Redis while it runs


@dataclass(slots=True)
class _Hold:
    actor: UserActor
    feeds: int = 0
    left_at: float = 0.0
    was_announced: bool = False
    grace_ms: int = _GRACE_MS


class Presence:
    def __init__(self) -> None:
        self.now_ms = 0  # Redis's clock at the last beat
        self._holds: dict[UserId, _Hold] = {}
        self._unreported: dict[UserId, None] = {}
        # These are ordered by time, so a beat looks only at the users who are due.
        self._reported_at: OrderedDict[UserId, float] = OrderedDict()
        self._lingering: OrderedDict[UserId, float] = OrderedDict()
        self._released: OrderedDict[UserId, float] = OrderedDict()
        self._epoch: int | None = None
        self._last_beat = 0.0
        self._is_draining = False

    def start(self) -> None:
        repeat(self._beat, every=0.25)

    def arrive(self, actor: UserActor) -> None:
        hold = self._holds.get(actor.id) or self._holds.setdefault(actor.id, _Hold(actor))
        hold.feeds += 1
        if hold.feeds == 1 and self._lingering.pop(actor.id, None) is None:
            self._released.pop(actor.id, None)
            self._unreported[actor.id] = None

    def depart(self, actor: UserActor) -> None:
        if hold := self._holds.get(actor.id):
            hold.feeds -= 1
            if hold.feeds == 0:
                hold.left_at = self._lingering[actor.id] = time.monotonic()

    def forget(self, ended: set[str]) -> None:
        """Stops reporting on users and tenants that have lost access, and may have been erased."""
        for user_id, hold in list(self._holds.items()):
            if user_id in ended or hold.actor.tenant_id in ended:
                self._remove(user_id)

    def drain(self) -> None:
        """Releases every user, with a grace long enough to reconnect to another process."""
        self._is_draining = True
        for user_id, hold in self._holds.items():
            if self._is_here(hold):
                hold.grace_ms = _DRAIN_GRACE_MS
                self._unreported[user_id] = None
        with suppress(Unavailable):  # then the holds expire by themselves
            self._beat()

    def _beat(self) -> None:
        now = time.monotonic()
        self._unreported.update(_take_older(self._reported_at, now - _REFRESH_SECONDS))
        self._unreported.update(_take_older(self._lingering, now - scaled(_LINGER_SECONDS)))
        # Released users are kept through their grace, to be reported again if Redis is emptied.
        for user_id in _take_older(self._released, self._last_beat - scaled(_GRACE_MS) / 1000):
            if user_id not in self._unreported:
                self._remove(user_id)
        while self._unreported or time.monotonic() - self._last_beat >= 0.9:
            self._report(list(islice(self._unreported, _REPORTS_PER_BEAT)))

    def _report(self, user_ids: list[UserId]) -> None:
        reports = [self._describe(self._holds[user_id]) for user_id in user_ids]
        for user_id in user_ids:
            del self._unreported[user_id]
        try:
            epoch, self.now_ms = store.beat(reports)
        except Unavailable:
            self._unreported.update(
                {user_id: None for user_id in user_ids if user_id in self._holds}
            )
            raise
        self._last_beat = time.monotonic()
        for report in reports:
            if hold := self._holds.get(report.user_id):
                hold.was_announced = True
                self._reported_at.pop(report.user_id, None)
                if not report.grace_ms:
                    self._reported_at[report.user_id] = self._last_beat
                elif not self._is_here(hold):
                    self._released.setdefault(report.user_id, self._last_beat)
        if self._epoch not in (None, epoch):
            self._unreported.update(dict.fromkeys(self._holds))
        self._epoch = epoch

    def _describe(self, hold: _Hold) -> Report:
        actor, is_here = hold.actor, self._is_here(hold)
        report = Report(actor.tenant_id, actor.id, actor.external_id, hold.was_announced)
        grace_ms = int(scaled(hold.grace_ms))
        if is_here:
            return report._replace(grace_ms=grace_ms) if self._is_draining else report
        left_ms_ago = int((time.monotonic() - hold.left_at) * 1000)
        return report._replace(grace_ms=max(1, grace_ms - left_ms_ago), left_ms_ago=left_ms_ago)

    def _is_here(self, hold: _Hold) -> bool:
        return hold.feeds > 0 or hold.actor.id in self._lingering

    def _remove(self, user_id: UserId) -> None:
        for index in (
            self._holds,
            self._unreported,
            self._reported_at,
            self._lingering,
            self._released,
        ):
            index.pop(user_id, None)


def _take_older(times: OrderedDict[UserId, float], cutoff: float) -> dict[UserId, None]:
    taken: dict[UserId, None] = {}
    while times and next(iter(times.values())) <= cutoff:
        taken[times.popitem(last=False)[0]] = None
    return taken


presence = Presence()

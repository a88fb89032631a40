"""Slows a caller who answers every 429 with another request.

A refusal is cheap but not free. Without a pause, a few hundred connections that never back off
would keep the process busy refusing them.
"""

import time
from http import HTTPStatus

import gevent
from cachetools import LRUCache

from ..core.errors import Refusal
from ..infra.callers import on_behalf_of

# Up to 200 a second are answered at once.
_BETWEEN_REFUSALS_SECONDS = 0.005
_BURST_SECONDS = 1.0
# Less than any Retry-After.
_LONGEST_PAUSE_SECONDS = 0.5

_due_at: LRUCache[tuple[str, str], float] = LRUCache(10_000)


def pace(refusal: Refusal) -> None:
    if refusal.status != HTTPStatus.TOO_MANY_REQUESTS:
        return
    caller, now = on_behalf_of.get(), time.monotonic()
    user = (caller.tenant_id, caller.id)
    due_at = max(_due_at.get(user, 0), now - _BURST_SECONDS) + _BETWEEN_REFUSALS_SECONDS
    _due_at[user] = due_at = min(due_at, now + _LONGEST_PAUSE_SECONDS)
    if due_at > now:
        gevent.sleep(due_at - now)

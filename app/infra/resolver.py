"""Looks up the hosts that tenants name.

A look-up holds a thread until the system answers, however soon its caller gives up. So these have
threads of their own, apart from those that find Redis, and one tenant may hold only a few.
"""

import socket
from functools import cache
from weakref import WeakValueDictionary

from gevent.lock import BoundedSemaphore
from gevent.monkey import get_original
from gevent.threadpool import ThreadPool

_THREADS = 64  # each is started only when the others are busy
_THREADS_PER_TENANT = 2

_getaddrinfo = get_original("socket", "getaddrinfo")
_shares: WeakValueDictionary[str, BoundedSemaphore] = WeakValueDictionary()


def addresses_of(host: str, tenant_id: str) -> list[str]:
    """Empty if the host does not resolve. The caller sets the time limit."""
    share = _shares.setdefault(tenant_id, BoundedSemaphore(_THREADS_PER_TENANT))
    share.acquire()
    try:
        answer = _threads().spawn(_look_up, host)
    except BaseException:
        share.release()
        raise
    answer.rawlink(lambda _: share.release())
    return answer.get() or []


@cache
def _threads() -> ThreadPool:
    return ThreadPool(_THREADS)


def _look_up(host: str) -> list[str]:
    try:
        return [entry[4][0] for entry in _getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except OSError:  # gevent would print an error that is raised in a thread
        return []

"""gunicorn's gevent worker, taught to bound slow clients, to drain and to refuse as Relay does."""

import errno
import gc
import socket
from contextlib import suppress
from http import HTTPStatus
from types import FrameType
from typing import Any

import gevent
from gunicorn.http import errors, wsgi
from gunicorn.workers.ggevent import GeventWorker
from psycogreen.gevent import patch_psycopg

from ..infra.loading import loading_for_good
from ..infra.loops import repeat
from ..infra.machine import capacity
from .connection import MAX_HEAD_BYTES, Connection
from .requests import HeadTooSlow, Requests
from .response import OneWriteResponse
from .waiting_room import Wait, WaitingRoom

# A request may already be on its way down a connection that looks idle.
_IDLE_GRACE_SECONDS = 0.5
_SWEEP_SECONDS = 0.5
_CLIENT_IS_GONE = (
    errno.EPIPE,
    errno.ECONNRESET,
    errno.ENOTCONN,
    errno.ETIMEDOUT,
    errno.EHOSTUNREACH,
    errno.EBADF,
)


class RelayWorker(GeventWorker):  # type: ignore[misc]
    """Imports the app inside its methods, since this module loads before gevent has patched."""

    def patch(self) -> None:
        super().patch()
        patch_psycopg()  # otherwise a query blocks every greenlet
        wsgi.Response = OneWriteResponse

    def load_wsgi(self) -> None:
        with loading_for_good():
            super().load_wsgi()

    def run(self) -> None:
        from ..factory import start_background_work  # noqa: PLC0415

        self._room = WaitingRoom(capacity())
        repeat(self._room.sweep, every=_SWEEP_SECONDS)
        start_background_work()
        # A full collection stalls every feed, so exempt the objects loaded at start, and collect
        # less.
        gc.freeze()
        gc.set_threshold(5000, 10, 10)
        super().run()

    def handle(self, listener: Any, client: socket.socket, addr: Any) -> None:
        """Serves one connection. gevent closes its socket afterwards."""
        client.setblocking(True)
        connection = Connection(client, self._room)
        requests = Requests(self.cfg, connection, addr)
        self._room.admit(connection)
        try:
            listener_name = listener.getsockname()
            while True:
                request = requests.read()
                # No connection is idle, so close this one after its reply.
                if self._room.is_overfull:
                    request.force_close()
                self.handle_request(listener_name, request, client, addr)
                requests.finish(request)
                del request  # or an idle connection would hold its last head
        except (StopIteration, errors.NoMoreData):
            pass
        except OSError as error:
            if error.errno not in _CLIENT_IS_GONE:
                self.log.exception("A connection failed")
        except errors.ParseException as error:
            with suppress(OSError):
                connection.sendall(_refusal(error))
        except (Exception, gevent.Timeout) as error:  # noqa: BLE001 (gunicorn logs it)
            # Given the request, gunicorn would log its URL.
            self.handle_error(None, client, addr, error)
        finally:
            self._room.forget(connection)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self.alive:
            gevent.get_hub().loop.run_callback_threadsafe(gevent.spawn, self._drain)
        super().handle_exit(sig, frame)

    def _drain(self) -> None:
        from ..live.open_feeds import open_feeds  # noqa: PLC0415
        from ..webhooks.jobs.dispatcher import dispatcher  # noqa: PLC0415

        dispatcher.drain()
        gevent.spawn(open_feeds.drain)
        while True:  # one idle keep-alive connection would hold the process to its last second
            gevent.sleep(_IDLE_GRACE_SECONDS)
            self._room.close_idle()


def _refusal(error: Exception) -> bytes:
    """gunicorn would answer in HTML, and log the line that it could not parse."""
    from ..http import problems  # noqa: PLC0415

    status, detail = _describe(error)
    body = problems.document(status, "invalid_payload", detail)
    head = (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\n"
        f"Content-Type: {problems.MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def _describe(error: Exception) -> tuple[HTTPStatus, str]:
    if isinstance(error, errors.LimitRequestLine):
        return HTTPStatus.REQUEST_URI_TOO_LONG, "The URL is over 4,094 bytes. Shorten it."
    if isinstance(error, errors.LimitRequestHeaders):
        return HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, (
            "A request may have 100 headers of up to 8,190 bytes each, "
            f"and {MAX_HEAD_BYTES // 1024} KiB in all. Send less."
        )
    if isinstance(error, HeadTooSlow):
        return HTTPStatus.REQUEST_TIMEOUT, (
            f"A request's headers must arrive within {Wait.HEAD.value} s, and sooner when the "
            "server is short of room. Send it again."
        )
    return HTTPStatus.BAD_REQUEST, (
        f"The request is not valid HTTP ({type(error).__name__}). "
        "Percent-encode spaces and non-ASCII text in its URL, and remove control characters."
    )

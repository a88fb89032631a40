"""gunicorn's gevent worker, taught to drain and to refuse in Relay's own format."""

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

from .response import OneWriteResponse

# A request may already be on its way down a connection that looks idle.
_IDLE_GRACE_SECONDS = 0.5
_CLIENT_IS_GONE = (errno.ETIMEDOUT, errno.EHOSTUNREACH, errno.EBADF)


class RelayWorker(GeventWorker):  # type: ignore[misc]
    """Imports the app inside its methods, since this module loads before gevent has patched."""

    def patch(self) -> None:
        super().patch()
        patch_psycopg()  # otherwise a query blocks every greenlet
        wsgi.Response = OneWriteResponse
        self._idle: set[socket.socket] = set()

    def run(self) -> None:
        from ..factory import start_background_work  # noqa: PLC0415

        start_background_work()
        # A full collection stalls every feed, so leave out what is loaded for good, and do fewer.
        gc.freeze()
        gc.set_threshold(5000, 10, 10)
        super().run()

    def handle(self, listener: Any, client: socket.socket, addr: Any) -> None:
        self._idle.add(client)
        try:
            super().handle(listener, client, addr)
        finally:
            self._idle.discard(client)

    def handle_request(self, listener_name: Any, req: Any, sock: socket.socket, addr: Any) -> None:
        self._idle.discard(sock)
        try:
            super().handle_request(listener_name, req, sock, addr)
        except OSError as error:
            if error.errno in _CLIENT_IS_GONE:  # gunicorn would log it as a fault of ours
                raise StopIteration from None
            raise
        self._idle.add(sock)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self.alive:
            gevent.get_hub().loop.run_callback_threadsafe(gevent.spawn, self._drain)
        super().handle_exit(sig, frame)

    def handle_error(self, _req: Any, client: socket.socket, addr: Any, exc: BaseException) -> None:
        """gunicorn would answer in HTML, and log the line that it could not parse."""
        if not isinstance(exc, errors.ParseException):
            super().handle_error(None, client, addr, exc)  # given the request, it logs the URL
            return
        from ..api import problems  # noqa: PLC0415

        status, detail = _describe(exc)
        body = problems.document(status, "invalid_payload", detail)
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\n"
            f"Content-Type: {problems.MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        with suppress(OSError):
            client.sendall(head.encode() + body)

    def _drain(self) -> None:
        from ..jobs.webhooks import dispatcher  # noqa: PLC0415
        from ..live.open_feeds import open_feeds  # noqa: PLC0415

        dispatcher.drain()
        gevent.spawn(open_feeds.drain)
        while True:  # one idle keep-alive connection would hold the process to its last second
            gevent.sleep(_IDLE_GRACE_SECONDS)
            for client in list(self._idle):
                # Through a copy, so that its reader sees an ordinary end and not gevent's error.
                with suppress(OSError), client.dup() as copy:
                    copy.shutdown(socket.SHUT_RD)


def _describe(error: Exception) -> tuple[HTTPStatus, str]:
    if isinstance(error, errors.LimitRequestLine):
        return HTTPStatus.REQUEST_URI_TOO_LONG, "The URL is over 4,094 bytes. Shorten it."
    if isinstance(error, errors.LimitRequestHeaders):
        detail = "A header is over 8,190 bytes, or there are more than 100. Send less."
        return HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, detail
    return HTTPStatus.BAD_REQUEST, (
        f"The request is not valid HTTP ({type(error).__name__}). "
        "Percent-encode spaces and non-ASCII text in its URL, and remove control characters."
    )

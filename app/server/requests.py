"""Serves one connection's requests, one after another, with a WSGI app."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from wsgiref.types import WSGIApplication

import gevent

from ..http import problems
from . import access_log, heads
from .bodies import Body, ChunkedBody, SizedBody
from .connection import PIECE_BYTES, Connection, Dropped, is_client_gone
from .heads import BadHead
from .replies import Reply
from .waiting_room import Wait, let_others_run

log = logging.getLogger("relay.server")

_END_OF_HEAD = b"\r\n\r\n"
_HEAD_PIECE_BYTES = 8192


class Requests:
    __slots__ = ("_address", "_app", "_connection", "_may_keep_alive", "_pass", "_variables")

    def __init__(
        self,
        app: WSGIApplication,
        variables: dict[str, Any],
        may_keep_alive: Callable[[], bool],
        connection: Connection,
        address: str,
    ) -> None:
        """`variables` are the WSGI variables that are the same for every request."""
        self._app = app
        self._variables = variables
        self._may_keep_alive = may_keep_alive
        self._connection = connection
        self._address = address
        self._pass = -1  # the event loop's iteration when the last request began

    def serve(self) -> None:
        """Returns when the connection is to be closed."""
        try:
            while self._serve_next():
                pass
        except BadHead as refusal:
            self._refuse(refusal.status, "invalid_payload", refusal.detail)
        except OSError as error:
            if not is_client_gone(error):
                log.exception("A connection failed")

    def _serve_next(self) -> bool:
        connection = self._connection
        head = self._read_head()
        if head is None:
            return False
        connection.begin_body()
        if head.expects_continue:
            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")

        length, environ = head.body_length, head.variables
        body = ChunkedBody(connection) if length is None else SizedBody(connection, length)
        reply = Reply(
            connection,
            body,
            environ["REQUEST_METHOD"],
            environ["SERVER_PROTOCOL"],
            keeps_alive=head.keeps_alive and self._may_keep_alive(),
        )
        environ.update(self._variables)
        environ["REMOTE_ADDR"] = self._address
        environ["wsgi.input"] = body
        environ["relay.socket"] = connection.socket
        environ["relay.answer_now"] = reply.answer_now
        return self._run_app(environ, reply) and reply.keeps_alive and self._discard_rest(body)

    def _read_head(self) -> heads.Head | None:
        """None if the client has left, or has been idle for too long."""
        connection = self._connection
        loop: Any = gevent.get_hub().loop
        data, searched = connection.unread, 0
        is_pipelined = bool(data)
        try:
            while (end := data.find(_END_OF_HEAD, searched)) < 0:
                heads.check_so_far(data)
                searched = max(0, len(data) - len(_END_OF_HEAD))
                if not (more := connection.recv(_HEAD_PIECE_BYTES)):
                    return None
                data += more
            # Nobody else has had a turn since its last request. A client that only answers quickly
            # must not join the queue of pipelined requests, which is slow on a busy worker.
            if self._pass == loop.iteration:
                (connection.take_turn if is_pipelined else let_others_run)()
        except Dropped:
            if not data:
                return None
            raise BadHead(
                HTTPStatus.REQUEST_TIMEOUT,
                f"A request's headers must arrive within {Wait.HEAD.value} s, and sooner when the "
                "server is short of room. Send it again.",
            ) from None
        self._pass = loop.iteration
        end += len(_END_OF_HEAD)
        connection.unread = data[end:]
        return heads.parse(data[:end])

    def _run_app(self, environ: dict[str, Any], reply: Reply) -> bool:
        """Returns whether the reply was sent whole."""
        started_at = time.monotonic()
        pieces: Any = ()
        try:
            pieces = self._app(environ, reply.start)
            for piece in pieces:
                reply.write(piece)
            reply.finish()
        except (Exception, gevent.Timeout) as error:
            if not is_client_gone(error):
                log.exception("A request failed")
                if not reply.has_begun:
                    reply.status = problems.FAULT[0]
                    self._refuse(*problems.FAULT, "Relay has a fault, and has logged it.")
            return False
        finally:
            access_log.add(environ, reply.status, time.monotonic() - started_at)
            if hasattr(pieces, "close"):
                pieces.close()
        return True

    def _discard_rest(self, body: Body) -> bool:
        """Closing with a body unread could destroy the reply. Returns whether it all came."""
        connection = self._connection
        if not (body.is_finished or body.has_failed):
            connection.begin(Wait.DISCARD, connection.received_bytes)
            with suppress(OSError, Dropped):
                while body.read(PIECE_BYTES):
                    pass
        connection.unread = ahead = connection.unread.lstrip(b"\r\n")
        connection.begin(Wait.HEAD if ahead else Wait.NEXT_REQUEST, len(ahead))
        return not (body.has_failed or connection.is_dropped)

    def _refuse(self, status: int, code: str, detail: str) -> None:
        document = problems.document(status, code, detail)
        nothing = SizedBody(self._connection, 0)
        reply = Reply(self._connection, nothing, "GET", "HTTP/1.1", keeps_alive=False)
        reply.start(
            f"{int(status)} {HTTPStatus(status).phrase}",
            [("Content-Type", problems.MEDIA_TYPE), ("Content-Length", str(len(document)))],
        )
        with suppress(OSError):
            reply.write(document)

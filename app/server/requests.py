"""Reads one connection's requests with gunicorn's parser, within bounds."""

from typing import Any

import gevent
from gunicorn.http import Request
from gunicorn.http.body import ChunkedReader
from gunicorn.http.errors import ParseException
from gunicorn.http.unreader import SocketUnreader

from .connection import MAX_HEAD_BYTES, PIECE_BYTES, Connection, Dropped
from .waiting_room import Wait


class HeadTooSlow(ParseException):  # type: ignore[misc]
    pass


class Requests:
    """In place of gunicorn's `RequestParser`, which waits for heads and unread bodies alike."""

    __slots__ = ("_address", "_config", "_connection", "_count", "_loop", "_pass", "_unreader")

    def __init__(self, config: Any, connection: Connection, address: Any) -> None:
        self._config = config
        self._connection = connection
        self._address = address
        self._unreader = SocketUnreader(connection)
        self._count = 0
        self._loop: Any = gevent.get_hub().loop
        self._pass = -1  # the event loop's iteration when the last request began

    def read(self) -> Any:
        """Raises StopIteration when there are no more, as gunicorn's parser does."""
        connection = self._connection
        self._count += 1
        try:
            request = Request(self._config, self._unreader, self._address, self._count)
            if self._pass == self._loop.iteration:  # pipelined, and nobody else has had a turn
                connection.take_turn()
        except Dropped:
            raise (HeadTooSlow if connection.received_bytes else StopIteration) from None
        self._pass = self._loop.iteration
        connection.begin_body()
        if isinstance(request.body.reader, ChunkedReader):
            request.body.reader.limit_trailer_section = MAX_HEAD_BYTES
        if request._expected_100_continue:  # gunicorn's own write could wait for ever
            request._expected_100_continue = False
            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        return request

    def finish(self, request: Any) -> None:
        """Discards the rest of the body. Closing with it unread could destroy the reply."""
        connection, body = self._connection, request.body
        if body.failed or connection.is_dropped:  # where the next request starts is unknown
            raise StopIteration
        if isinstance(body.reader, ChunkedReader) or body.reader.length:
            connection.begin(Wait.DISCARD, connection.received_bytes)
            try:
                while body.read(PIECE_BYTES):
                    pass
            except Exception:  # noqa: BLE001 (gunicorn's parse errors share no other base)
                raise StopIteration from None
        ahead = self._unreader.buf.tell()
        connection.begin(Wait.HEAD if ahead else Wait.NEXT_REQUEST, ahead)

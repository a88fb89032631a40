"""A request's body, as `wsgi.input`. It is read from the socket only as the app asks for it."""

import sys
from abc import ABC, abstractmethod

import httptools

from .connection import PIECE_BYTES, Connection
from .heads import MAX_HEAD_BYTES

# A chunked body always ends with this.
_BLANK_LINE = b"\n\r\n"
_CHUNKED_HEAD = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
# Small enough that a piece of one-byte chunks takes the parser well under a millisecond.
_PARSED_BYTES = 8192
# After this many chunks or blank lines, a body waits behind other connections.
_STEPS_IN_A_TURN = 128


class BrokenBody(OSError):
    pass


class Body(ABC):
    __slots__ = ("_connection", "has_failed", "is_finished")

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.is_finished = False
        # Then where the next request starts is unknown.
        self.has_failed = False

    def read(self, size: int = -1) -> bytes:
        """Gives `size` bytes, or fewer if the body ends first."""
        left = sys.maxsize if size < 0 else size
        pieces = []
        try:
            while left and not self.is_finished:
                pieces.append(piece := self._next(left))
                left -= len(piece)
        except BaseException:  # a timeout too
            self.has_failed = True
            raise
        return b"".join(pieces)

    @abstractmethod
    def _next(self, most: int) -> bytes: ...


class SizedBody(Body):
    __slots__ = ("_left",)

    def __init__(self, connection: Connection, length: int) -> None:
        super().__init__(connection)
        self._left = length
        self.is_finished = not length

    def _next(self, most: int) -> bytes:
        piece = self._connection.take(min(most, self._left, PIECE_BYTES))
        self._left -= len(piece)
        # The app tells the client if the body is shorter than it declared.
        self.has_failed, self.is_finished = not piece, not (piece and self._left)
        return piece


class _Chunks:
    """Collects what the parser finds."""

    def __init__(self) -> None:
        self.data: list[bytes] = []
        self.on_body = self.data.append
        self.have_ended = False

    def on_message_complete(self) -> None:
        self.have_ended = True


class ChunkedBody(Body):
    """The parser does not say where a body ends, so it is never given more than up to a blank line.

    It starts from a head of its own, since it skips the body of a request that offers an upgrade.
    """

    __slots__ = ("_chunks", "_decoded", "_framing_bytes", "_last_bytes", "_parser", "_steps")

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._chunks = _Chunks()
        self._parser = httptools.HttpRequestParser(self._chunks)
        self._parser.feed_data(_CHUNKED_HEAD)
        self._decoded = self._last_bytes = b""
        self._framing_bytes = self._steps = 0

    def _next(self, most: int) -> bytes:
        while not (self._decoded or self._chunks.have_ended):
            self._decode(self._through_blank_line())
        piece, self._decoded = self._decoded[:most], self._decoded[most:]
        self.is_finished = self._chunks.have_ended and not self._decoded
        return piece

    def _through_blank_line(self) -> bytes:
        data = self._connection.take(_PARSED_BYTES)
        if not data:
            raise BrokenBody
        joined = self._last_bytes + data  # a blank line may straddle two reads
        if (found := joined.find(_BLANK_LINE)) >= 0:
            end = found + len(_BLANK_LINE) - len(self._last_bytes)
            self._connection.unread = data[end:] + self._connection.unread
            data = data[:end]
        self._last_bytes = (self._last_bytes + data)[1 - len(_BLANK_LINE) :]
        return data

    def _decode(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            raise BrokenBody from None
        self._decoded = b"".join(self._chunks.data)
        self._steps += 1 + len(self._chunks.data)
        self._chunks.data.clear()
        # Trailers and chunk extensions have no end of their own.
        self._framing_bytes = 0 if self._decoded else self._framing_bytes + len(data)
        if self._framing_bytes > MAX_HEAD_BYTES:
            raise BrokenBody
        if self._steps > _STEPS_IN_A_TURN:
            self._steps = 0
            self._connection.take_turn()

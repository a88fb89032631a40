"""A request's body, as `wsgi.input`. It is read from the socket only as the app asks for it."""

import re
import sys
from abc import ABC, abstractmethod

from .connection import PIECE_BYTES, Connection
from .heads import MAX_HEAD_BYTES

_CRLF = b"\r\n"
_SIZE_LINE = re.compile(rb"([0-9A-Fa-f]+)(?:[ \t]*;[\t -~\x80-\xff]*)?\r\n")
_TRAILER = re.compile(rb"[\w!#$%&'*+.^`|~-]+:[\t -~\x80-\xff]*\r\n")
_LINE_PIECE_BYTES = 8192
# After this many lines of framing, two to a chunk, a body waits behind other connections.
_LINES_IN_A_TURN = 256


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


class ChunkedBody(Body):
    """Not read by llhttp, which does not say where a body ends and the next request starts.

    Any framing but the standard's is refused, since a proxy might see the body end somewhere else.
    """

    __slots__ = ("_left", "_lines", "_size_follows_data")

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._left = 0  # of the present chunk
        self._lines = 0
        self._size_follows_data = False

    def _next(self, most: int) -> bytes:
        data = bytearray()  # a list of tiny chunks would take many times their size
        while len(data) < most and (self._left or self._begin_chunk()):
            piece = self._connection.take(min(most - len(data), self._left, PIECE_BYTES))
            if not piece:
                raise BrokenBody
            self._left -= len(piece)
            data += piece
        return bytes(data)

    def _begin_chunk(self) -> bool:
        """False at the end of the body."""
        if self._size_follows_data and self._line(len(_CRLF)) != _CRLF:
            raise BrokenBody
        self._size_follows_data = True
        if not (size := _SIZE_LINE.fullmatch(self._line(MAX_HEAD_BYTES))):
            raise BrokenBody
        self._left = int(size[1], 16)
        if not self._left:
            self._skip_trailers()
            self.is_finished = True
        return not self.is_finished

    def _skip_trailers(self) -> None:
        room = MAX_HEAD_BYTES
        while (line := self._line(room)) != _CRLF:
            if not _TRAILER.fullmatch(line):
                raise BrokenBody
            room -= len(line)

    def _line(self, most: int) -> bytes:
        connection = self._connection
        self._lines += 1
        if self._lines % _LINES_IN_A_TURN == 0:
            connection.take_turn()
        data, searched = b"", 0
        while not (end := data.find(b"\n", searched, most) + 1):
            searched = len(data)
            if searched >= most or not (more := connection.take(_LINE_PIECE_BYTES)):
                raise BrokenBody
            data += more
        connection.unread = data[end:] + connection.unread
        return data[:end]

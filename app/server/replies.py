"""Writes the reply to one request. A small one is one write, and so one packet."""

import time
from collections.abc import Callable, Sequence
from email.utils import formatdate
from functools import lru_cache
from typing import Any

from .bodies import Body
from .connection import Connection

_WITHOUT_A_BODY = (204, 304)


class Reply:
    __slots__ = (
        "_body",
        "_connection",
        "_head",
        "_is_bodiless",
        "_is_chunked",
        "_left",
        "_method",
        "_protocol",
        "_unsent",
        "has_begun",
        "keeps_alive",
        "status",
    )

    def __init__(
        self, connection: Connection, body: Body, method: str, protocol: str, *, keeps_alive: bool
    ) -> None:
        self._connection = connection
        self._body = body
        self._method = method
        self._protocol = protocol
        self._unsent = b""
        self._is_chunked = self.has_begun = False
        self.keeps_alive = keeps_alive
        self.status = 0

    def start(
        self, status: str, headers: list[tuple[str, str]], exc_info: Any = None
    ) -> Callable[[bytes], None]:
        """WSGI's `start_response`. Until the reply has begun, a later call replaces this one."""
        if self.has_begun:
            raise exc_info[1] if exc_info else RuntimeError("The reply has already begun")
        self.status = int(status[:3])
        self._is_bodiless = self._method == "HEAD" or self.status in _WITHOUT_A_BODY
        self._head = f"{self._protocol} {status}\r\n".encode() + _lines(headers)
        self._left: int | None = None
        for name, value in headers:
            if name.lower() == "content-length":
                self._left = int(value)
        return self.write

    def write(self, data: bytes) -> None:
        if self._is_bodiless:
            data = b""
        elif self._left is not None:
            data = data[: self._left]
            self._left -= len(data)
        head = b"" if self.has_begun else self._begin()
        if self._is_chunked and data:
            data = b"%x\r\n%b\r\n" % (len(data), data)
        self._connection.sendall(head + data)

    def answer_now(self, body: bytes, headers: Sequence[tuple[str, str]]) -> None:
        """Gives a started reply its whole body. It never waits, so any greenlet may call it."""
        self._left = 0
        self._head += b"%bContent-Length: %d\r\n" % (_lines(headers) if headers else b"", len(body))
        head = self._begin()
        self._unsent = self._connection.send_what_fits(head if self._is_bodiless else head + body)

    def finish(self) -> None:
        if not self.has_begun:
            self.write(b"")
        if rest := b"0\r\n\r\n" if self._is_chunked else self._unsent:
            self._connection.sendall(rest)
        if self._left and not self._is_bodiless:  # only hanging up can say that it is short
            self.keeps_alive = False

    def _begin(self) -> bytes:
        """The whole head."""
        self.has_begun = True
        has_no_length = self._left is None and not self._is_bodiless
        self._is_chunked = has_no_length and self._protocol == "HTTP/1.1"
        ends_by_closing = has_no_length and not self._is_chunked
        if ends_by_closing or self._connection.is_dropped or self._body.has_failed:
            self.keeps_alive = False
        head, self._head = self._head, b""  # a stream would hold it for hours
        return b"%b%bConnection: %b\r\nDate: %b\r\n\r\n" % (
            head,
            b"Transfer-Encoding: chunked\r\n" if self._is_chunked else b"",
            b"keep-alive" if self.keeps_alive else b"close",
            _date(int(time.time())),
        )


def _lines(headers: Sequence[tuple[str, str]]) -> bytes:
    lines = "".join([f"{name}: {value}\r\n" for name, value in headers])
    if not len(headers) == lines.count("\n") == lines.count("\r"):
        raise ValueError("A header holds a line break")
    return lines.encode("latin-1")


@lru_cache(maxsize=1)
def _date(second: int) -> bytes:
    return formatdate(second, usegmt=True).encode()

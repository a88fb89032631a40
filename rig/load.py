"""A load generator on raw sockets: one thread and one epoll, so that it costs little. Linux only.

It keeps what it receives and checks it afterwards, so that checking does not slow the run.
"""

import heapq
import itertools
import re
import resource
import select
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Self

from .texts import chat_line

now = time.perf_counter

_MARK = b"~"  # in nothing else that a server sends
_NUMBER = re.compile(rb"~(\d+)\|")
_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")


def body(number: int) -> str:
    return f"~{number}| {chat_line(number)}"


def request(
    path: str, headers: Mapping[str, str] = {}, content: bytes | None = None, method: str = "POST"
) -> bytes:
    """A GET, unless it has content."""
    lines = [f"{'GET' if content is None else method} {path} HTTP/1.1", "Host: localhost"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    if content is not None:
        lines += ["Content-Type: application/json", f"Content-Length: {len(content)}"]
    return "\r\n".join([*lines, "", ""]).encode() + (content or b"")


class Load:
    def __init__(self, port: int) -> None:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.marks = 0  # numbered messages received, over all readers
        self._port = port
        self._epoll = select.epoll()
        self._connections: dict[int, tuple[socket.socket, Callable[[bytes], None]]] = {}
        self._timers: list[tuple[float, int, Callable[[], object]]] = []
        self._ties = itertools.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection, _handler in self._connections.values():
            connection.close()
        self._epoll.close()

    def connect(self, on_data: Callable[[bytes], None]) -> socket.socket:
        """`on_data` gets empty bytes when the server closes the connection."""
        connection = socket.create_connection(("127.0.0.1", self._port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connections[connection.fileno()] = (connection, on_data)
        self._epoll.register(connection, select.EPOLLIN)
        return connection

    def disconnect(self, connection: socket.socket) -> None:
        self._connections.pop(connection.fileno(), None)
        connection.close()

    def later(self, seconds: float, call: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (now() + seconds, next(self._ties), call))

    def run(self, until: Callable[[], object], seconds: float = 120) -> None:
        deadline = now() + seconds
        while not until():
            if now() > deadline:
                raise TimeoutError(f"The load did not finish within {seconds} s")
            wait = min(0.05, self._timers[0][0] - now()) if self._timers else 0.05
            for descriptor, _ in self._epoll.poll(max(wait, 0)):
                if found := self._connections.get(descriptor):
                    try:
                        data = found[0].recv(1 << 16, socket.MSG_DONTWAIT)
                    except BlockingIOError:  # a new connection has the descriptor of an old one
                        continue
                    except ConnectionResetError:
                        data = b""
                    if not data:
                        self.disconnect(found[0])
                    found[1](data)
            while self._timers and self._timers[0][0] <= now():
                heapq.heappop(self._timers)[2]()

    def run_for(self, seconds: float) -> None:
        end = now() + seconds
        self.run(lambda: now() >= end, seconds + 60)


class Exchange:
    """A keep-alive connection with one request at a time."""

    def __init__(self, load: Load, on_reply: Callable[[int, bytes], None]) -> None:
        self._on_reply = on_reply
        self._buffer = b""
        self.head = b""  # of the last reply
        self.socket = load.connect(self._on_data)

    def _on_data(self, data: bytes) -> None:
        if not data:
            raise ConnectionError("The server closed a keep-alive connection")
        self._buffer += data
        head, blank, content = self._buffer.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if blank and len(content) >= (int(length[1]) if length else 0):
            self._buffer, self.head = b"", head
            self._on_reply(int(head[9:12]), content)


class Senders:
    """Each connection sends its next message once the last is acknowledged, or `gap` s after it.

    `then` makes a further request from a message's number and reply. It counts with the message.
    """

    def __init__(
        self,
        load: Load,
        requests: list[Iterator[tuple[int, bytes]]],
        gap: float = 0,
        then: Callable[[int, bytes], bytes] | None = None,
    ) -> None:
        self.sent_at: dict[int, float] = {}
        self.latencies: list[float] = []
        self.running = len(requests)
        self._then = then
        for index, own in enumerate(requests):
            self._start(load, own, gap, delay=gap * index / len(requests))

    def _start(
        self, load: Load, requests: Iterator[tuple[int, bytes]], gap: float, delay: float
    ) -> None:
        started = 0.0
        unfollowed: list[int] = []

        def send() -> None:
            nonlocal started
            if numbered := next(requests, None):
                started = self.sent_at[numbered[0]] = now()
                unfollowed[:] = [numbered[0]]
                exchange.socket.sendall(numbered[1])
            else:
                self.running -= 1
                load.disconnect(exchange.socket)

        def on_reply(status: int, content: bytes) -> None:
            if status not in (200, 201, 202):
                raise RuntimeError(f"A send got {status}: {content!r}")
            if self._then and unfollowed:
                exchange.socket.sendall(self._then(unfollowed.pop(), content))
                return
            self.latencies.append(now() - started)
            if gap:
                load.later(started + gap - now(), send)
            else:
                send()

        exchange = Exchange(load, on_reply)
        load.later(delay, send)


class Reader:
    def __init__(self, load: Load) -> None:
        self.received: list[tuple[float, bytes]] = []
        self._load = load

    def keep(self, data: bytes) -> None:
        self.received.append((now(), data))
        self._load.marks += data.count(_MARK)

    def arrivals(self) -> Iterator[tuple[int, float]]:
        """Each numbered message, and when it came."""
        rest = b""
        for at, data in self.received:
            data = rest + data  # noqa: PLW2901
            end = 0
            for found in _NUMBER.finditer(data):
                yield int(found[1]), at
                end = found.end()
            rest = data[max(end, len(data) - 20) :]


class StreamReader(Reader):
    def __init__(self, load: Load, opening: bytes) -> None:
        super().__init__(load)
        self.socket = load.connect(self.keep)
        self.socket.sendall(opening)


class PollReader(Reader):
    """`next_poll` makes a request from the last reply's head and content, which start empty."""

    def __init__(self, load: Load, next_poll: Callable[[bytes, bytes], bytes]) -> None:
        super().__init__(load)
        self._next_poll = next_poll
        self._exchange = Exchange(load, self._on_reply)
        self.socket = self._exchange.socket
        self.socket.sendall(next_poll(b"", b""))

    def _on_reply(self, status: int, content: bytes) -> None:
        if status != 200:
            raise RuntimeError(f"A poll got {status}: {content!r}")
        self.keep(content)
        self.socket.sendall(self._next_poll(self._exchange.head, content))

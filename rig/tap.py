"""A TCP relay on loopback that can lose a reply after the server has acted on the request."""

import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Self


class Tap(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream_port = upstream_port
        self.port = self.server_address[1]
        self.requests = 0
        self.marker: bytes | None = None
        self.has_lost_one = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def lose_a_reply(self, to: bytes) -> None:
        """Cuts the connection of the next request that contains `to`, once its reply comes."""
        self.has_lost_one.clear()
        self.marker = to
        if not self.has_lost_one.wait(30):
            raise TimeoutError(f"No request contained {to!r}")


class _Relay(BaseRequestHandler):
    server: Tap

    def handle(self) -> None:
        self._is_doomed = False
        with (
            suppress(OSError),
            socket.create_connection(("127.0.0.1", self.server.upstream_port)) as upstream,
        ):
            for end in (upstream, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._forward_requests, args=(upstream,), daemon=True).start()
            while data := upstream.recv(65536):
                if self._is_doomed:
                    self.server.has_lost_one.set()
                    break
                self.request.sendall(data)
        with suppress(OSError):
            self.request.shutdown(socket.SHUT_RDWR)

    def _forward_requests(self, upstream: socket.socket) -> None:
        with suppress(OSError):
            while data := self.request.recv(65536):
                self.server.requests += 1
                if (marker := self.server.marker) and marker in data:
                    self.server.marker, self._is_doomed = None, True
                upstream.sendall(data)
        with suppress(OSError):
            upstream.shutdown(socket.SHUT_RDWR)

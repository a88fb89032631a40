from typing import Any

from gunicorn.http import wsgi

from .connection import Connection


class OneWriteResponse(wsgi.Response):  # type: ignore[misc]
    """Sends a small reply's head and body together. gunicorn's two writes are two packets."""

    headers_sent: bool
    sock: Connection

    def __init__(self, req: Any, _socket: Any, cfg: Any) -> None:
        # Not the bare socket, on which a client that stops reading would hold a write for ever.
        super().__init__(req, req.unreader.sock, cfg)

    def should_close(self) -> bool:
        return self.sock.is_dropped or self.req.body.failed or bool(super().should_close())

    def write(self, arg: bytes) -> None:
        is_whole = self.response_length == len(arg) and self.req.method != "HEAD"
        if self.headers_sent or not is_whole or self.status_code == 304:
            super().write(arg)
            return
        lines = [*self.default_headers(), *(f"{name}: {value}\r\n" for name, value in self.headers)]
        self.headers_sent, self.sent = True, len(arg)
        reply = b"%b\r\n%b" % ("".join(lines).encode("latin-1"), arg)
        self.sock.sendall(reply, held_bytes=len(arg) + len(reply))

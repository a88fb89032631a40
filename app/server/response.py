from gunicorn.http import wsgi


class OneWriteResponse(wsgi.Response):  # type: ignore[misc]
    """Sends a small reply's head and body together. gunicorn's two writes are two packets."""

    headers_sent: bool

    def write(self, arg: bytes) -> None:
        is_whole = self.response_length == len(arg) and self.req.method != "HEAD"
        if self.headers_sent or not is_whole or self.status_code == 304:
            super().write(arg)
            return
        lines = [*self.default_headers(), *(f"{name}: {value}\r\n" for name, value in self.headers)]
        self.headers_sent, self.sent = True, len(arg)
        self.sock.sendall(b"%b\r\n%b" % ("".join(lines).encode("latin-1"), arg))

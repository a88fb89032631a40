"""Requests that no HTTP library would agree to send."""

import socket
from http.client import HTTPResponse

import httpx


class Wire:
    def __init__(self, instance):
        self.socket = socket.create_connection(("127.0.0.1", instance.port), timeout=40)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)
        return self

    def reply(self):
        with HTTPResponse(self.socket) as reply:
            reply.begin()
            return httpx.Response(reply.status, headers=reply.getheaders(), content=reply.read())

    def rest(self):
        """What else arrives before the server hangs up."""
        try:
            return b"".join(iter(lambda: self.socket.recv(65536), b""))
        except ConnectionResetError:
            return b""


def head(caller, *headers, line=b"POST /v1/conversations/general/messages HTTP/1.1"):
    credential = f"Authorization: Bearer {caller.token}".encode()
    return b"\r\n".join([line, b"Host: relay", credential, *headers, b"", b""])

"""A proxy on loopback that makes an S3 server fail in the ways that real ones do."""

import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

HANG = "hang"


class FaultyS3(ThreadingHTTPServer):
    """`fault(request)` gives a status to answer with, HANG, or None to pass the request on."""

    request_queue_size = 100

    def __init__(self, upstream_url):
        super().__init__(("127.0.0.1", 0), _Request)
        self.upstream = urlsplit(upstream_url).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.hanging = []
        self.mend()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.mend()
        self.shutdown()
        self.server_close()

    def mend(self):
        self.fault = lambda _: None
        while self.hanging:
            self.hanging.pop().set()


class _Request(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault(self)
        if fault == HANG:
            self.server.hanging.append(mended := threading.Event())
            mended.wait()
        elif fault:
            self.send_error(fault)
        else:
            self._pass_on(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer  # noqa: N815

    def _pass_on(self, body):
        with closing(HTTPConnection(self.server.upstream)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())

    def log_message(self, *_):
        pass

"""Where Relay reaches into a library, what it relies on there. See docs/internals.md."""

import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from flask import Flask, Response
from flask_sqlalchemy import SQLAlchemy
from gunicorn.config import Config
from gunicorn.http import Request, wsgi
from gunicorn.http.unreader import SocketUnreader
from werkzeug.test import create_environ

from app.http.routing import json_response
from app.infra import redis_connections
from app.server.response import OneWriteResponse
from tests.checks import refusal
from tests.http.wire import Wire, head


class RecordingSocket:
    is_dropped = False

    def __init__(self, request):
        self._request, self.writes = request, []

    def recv(self, _size):
        return self._request

    def sendall(self, data, **_):
        self.writes.append(data)


def writes_of(response_class, request_line):
    client, config = RecordingSocket(request_line + b"\r\nHost: relay\r\n\r\n"), Config()
    request = Request(config, SocketUnreader(client), ("127.0.0.1", 1))
    response = response_class(request, client, config)
    response.start_response("200 OK", [("Content-Length", "2"), ("X-Name", "é")])
    response.write(b"{}")
    response.close()
    return client.writes


@pytest.mark.parametrize("line", [b"GET / HTTP/1.1", b"GET / HTTP/1.0", b"HEAD / HTTP/1.1"])
def test_a_small_reply_is_the_bytes_that_gunicorn_would_send_in_one_write(line, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 0)

    assert writes_of(OneWriteResponse, line) == [b"".join(writes_of(wsgi.Response, line))]


def test_a_client_that_expects_100_continue_is_told_once(web, ada):
    go_on = b"HTTP/1.1 100 Continue\r\n\r\n"
    with Wire(web) as wire:
        wire.send(head(ada, b"Expect: 100-continue", b"Content-Length: 2", b"Connection: close"))

        assert wire.socket.recv(len(go_on)) == go_on
        assert wire.send(b"Hi").rest().startswith(b"HTTP/1.1 201 ")


def test_trailers_are_held_to_the_size_of_a_head(web, ada):
    def send(kib):
        trailers = b"".join(b"X-%d: %b\r\n" % (n, b"x" * 1014) for n in range(kib))
        with Wire(web) as wire:
            chunked = head(ada, b"Transfer-Encoding: chunked")
            return wire.send(chunked + b"2\r\nHi\r\n0\r\n" + trailers + b"\r\n").reply()

    assert send(30).status_code == 201
    assert refusal(send(48)) == (400, "invalid_payload")


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_a_json_reply_is_what_werkzeug_would_send(method):
    def sent(response):
        started = []
        body = response(create_environ(method=method), lambda *start: started.append(start))
        return started, b"".join(body)

    plain = Response(b"{}\n", 201, content_type="application/json")

    assert sent(json_response(b"{}", 201)) == sent(plain)


def test_the_only_teardown_that_the_factory_drops_is_the_orm_sessions():
    app, db = Flask(__name__), SQLAlchemy()
    app.config["SQLALCHEMY_DATABASE_URI"] = "postgresql+psycopg2://"

    db.init_app(app)

    assert app.teardown_appcontext_funcs == [db._teardown_session]


def test_bare_redis_connections_carry_publishes_in_order_and_stay_in_step(deployment):
    url = urlsplit(deployment.redis.url)._replace(path="/9").geturl()
    client = redis_connections.connect(SimpleNamespace(redis_url=url), connections=1)
    channel = f"{redis_connections.channel_prefix(client)}topic"
    payloads = [b"one", b"\r\n\xff"]

    with client.connection_pool, redis_connections.subscription(client) as subscription:
        redis_connections.publish_all(client.connection_pool, [(channel, p) for p in payloads])

        heard = [redis_connections.next_message(subscription) for _ in payloads]
        assert heard == [[b"pmessage", b"chat:9:*", channel.encode(), p] for p in payloads]
        assert client.echo("next") == b"next"

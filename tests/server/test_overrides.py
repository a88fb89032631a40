"""Where Relay reaches into a library, what it relies on there. See docs/internals.md."""

from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from flask import Flask, Response
from flask_sqlalchemy import SQLAlchemy
from werkzeug.test import create_environ

from app.http.routing import json_response
from app.infra import redis_connections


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

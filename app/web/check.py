"""The connection check, and the probes that let it work for a visitor who is not signed in.

The probes touch neither Postgres nor Redis. Those that wait are few and short, so that visitors
cannot crowd out feeds.
"""

import secrets
import time
from collections.abc import Callable, Iterator
from typing import Annotated

from flask import Blueprint, Response, jsonify, request
from msgspec import Meta

from ..core.errors import Unavailable
from ..core.shapes import Query
from ..http import parameters
from ..infra.environment import settings
from ..infra.machine import capacity
from ..live.client import Client
from ..live.open_feeds import open_feeds
from ..live.parcels import SSE
from ..live.routes import SSE_TYPE, stream_headers
from ..live.shapes import MAX_POLL_SECONDS
from ..log.events import passing
from .rendering import render_page

blueprint = Blueprint("check", __name__, url_prefix="/check")

MAX_WAITING_PROBES = 100
# A buffering proxy releases a stream when it ends, which must be too late to look like live
# delivery.
_SHORTEST_STREAM_SECONDS = 5

_waiting: set[Client] = set()


class Silence(Query):
    seconds: Annotated[float, Meta(ge=0, le=MAX_POLL_SECONDS)] = MAX_POLL_SECONDS


@blueprint.get("")
def show_check() -> Response:
    return render_page("check.html", seconds=parameters.query(request, Silence).seconds)


@blueprint.route("/echo", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
def echo() -> Response:
    """A nonce that comes twice has come from a cache."""
    response = jsonify(
        method=request.method,
        hasToken=request.headers.get("Authorization", "").startswith("Bearer "),
        nonce=secrets.token_hex(8),
    )
    response.headers["Cache-Control"] = "no-store"
    return response


@blueprint.get("/poll")
def answer_late() -> Response:
    seconds = parameters.query(request, Silence).seconds

    def body(client: Client) -> Iterator[bytes]:
        yield b'{"waited":true}' if _stay_silent(client, seconds) else b'{"waited":false}'

    return _waiting_reply(body, "application/json")


@blueprint.get("/stream")
def stream_one_heartbeat() -> Response:
    def body(client: Client) -> Iterator[bytes]:
        yield SSE.frame(passing("ready", {}))
        if _stay_silent(client, settings().heartbeat_seconds):
            yield SSE.frame(passing("ping", {}))
            _stay_silent(client, _SHORTEST_STREAM_SECONDS)
        yield SSE.frame(passing("close", {}))

    return _waiting_reply(body, SSE_TYPE)


def _waiting_reply(body: Callable[[Client], Iterator[bytes]], mimetype: str) -> Response:
    most = min(MAX_WAITING_PROBES, capacity().spare_connections // 4)
    if len(_waiting) >= most or open_feeds.is_draining:
        raise Unavailable("Relay cannot run another check now. Try again.", retry_after=30)
    client = Client(request.environ["relay.socket"])
    response = Response(body(client), headers=stream_headers(), mimetype=mimetype)
    _waiting.add(client)
    response.call_on_close(lambda: _waiting.discard(client))
    return response


def _stay_silent(client: Client, seconds: float) -> bool:
    """False if the visitor left or the server began to stop."""
    until = time.monotonic() + seconds
    with client:
        while (left := until - time.monotonic()) > 0:
            if client.is_gone or open_feeds.is_draining:
                return False
            client.sleep(min(left, 1))
    return True

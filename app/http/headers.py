"""What every request and reply goes through: method override, CORS, caching and compression."""

import random
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, request

from ..core.errors import InvalidPayload
from ..infra.callers import Caller, on_behalf_of
from ..infra.logs import request_id
from .compression import compress

_OVERRIDABLE = ("PUT", "PATCH", "DELETE")
_REQUEST_ID = re.compile(r"[A-Za-z0-9+/=_-]{8,200}")
_HOST = re.compile(r"([A-Za-z0-9._-]{1,255}|\[[0-9A-Fa-f:.]{2,45}\])(:[0-9]{1,5})?")

_ALLOWED_HEADERS = (
    "Authorization, Cache-Control, Content-Type, Idempotency-Key, If-Range, Last-Event-ID, "
    "Range, Relay-Tenant, Relay-User, X-HTTP-Method-Override, X-Request-Id"
)

_EVERYWHERE = [("X-Content-Type-Options", "nosniff")]
# Any origin may call, since the API takes only bearer tokens and never a cookie.
_UNDER_V1 = [
    *_EVERYWHERE,
    ("Access-Control-Allow-Origin", "*"),
    (
        "Access-Control-Expose-Headers",
        "Content-Range, ETag, Relay-Heartbeat, Retry-After, X-Request-Id",
    ),
]
_NOT_CACHED = [*_UNDER_V1, ("Cache-Control", "no-store")]
_PREFLIGHT = [
    *_NOT_CACHED,
    ("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE"),
    ("Access-Control-Allow-Headers", _ALLOWED_HEADERS),
    ("Access-Control-Max-Age", "86400"),
]


def install(app: Flask) -> None:
    app.wsgi_app = _with_headers(app.wsgi_app)  # type: ignore[method-assign, assignment]
    app.before_request(_begin_in_flask)
    app.after_request(lambda response: compress(request.environ, response))


def _with_headers(inner: WSGIApplication) -> WSGIApplication:
    """WSGI middleware, since adding to a plain list costs a fraction of Werkzeug's headers."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        given = environ.get("HTTP_X_REQUEST_ID")
        id_ = given if given and _REQUEST_ID.fullmatch(given) else random.randbytes(12).hex()  # noqa: S311
        request_id.set(id_)
        # The caller is the address until a credential is verified. Without this, a request would be
        # charged to the caller of the connection's previous request.
        on_behalf_of.set(Caller("", environ.get("REMOTE_ADDR", "")))
        is_api = environ["PATH_INFO"].startswith("/v1/")
        if is_api and environ["REQUEST_METHOD"] == "OPTIONS" and "HTTP_ORIGIN" in environ:
            start_response("204 No Content", [*_PREFLIGHT])
            return []
        override = environ.get("HTTP_X_HTTP_METHOD_OVERRIDE", "").upper()
        if environ["REQUEST_METHOD"] == "POST" and override in _OVERRIDABLE:
            environ["REQUEST_METHOD"] = override

        def start(status: str, headers: list[tuple[str, str]], exc_info=None):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
            extra = _EVERYWHERE
            if is_api:
                extra = _UNDER_V1 if "Cache-Control" in dict(headers) else _NOT_CACHED
            return start_response(status, [*headers, *extra, ("X-Request-Id", id_)], exc_info)

        return inner(environ, start)

    return application


def _begin_in_flask() -> None:
    rule = request.url_rule
    begin(request.environ, rule.rule if rule else None)


def begin(environ: WSGIEnvironment, route: str | None) -> None:
    environ["relay.route"] = route  # for the request log
    # The host goes into links.
    if "HTTP_HOST" in environ and not _HOST.fullmatch(environ["HTTP_HOST"]):
        raise InvalidPayload("The Host header is not a host name. Send `Host: NAME[:PORT]`.")
    # An override is never ignored: running it as a POST would do what the caller did not ask.
    override = environ.get("HTTP_X_HTTP_METHOD_OVERRIDE", "POST")
    if environ["REQUEST_METHOD"] == "POST" and override.upper() != "POST":
        raise InvalidPayload("X-HTTP-Method-Override must be PUT, PATCH or DELETE.")

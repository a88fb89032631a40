"""Serves the busiest routes without Flask's routing and contexts, which cost 50 µs a request.

The view, its authentication, limits, validation, errors, headers and log line are the same.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Request, Response

from . import compression, headers, problems
from .routing import Handler, Routes


class _Route(NamedTuple):
    rule: str
    pattern: re.Pattern[str]
    handle: Handler

    def serve(
        self, environ: WSGIEnvironment, start_response: StartResponse, in_path: dict[str, str]
    ) -> Iterable[bytes]:
        try:
            headers.begin(environ, self.rule)
            reply = self.handle(Request(environ, populate_request=False), in_path)
            if isinstance(reply, Response):
                compression.compress(environ, reply)
            return reply(environ, start_response)
        except Exception as error:  # noqa: BLE001 (it becomes a problem document)
            return problems.response_for(error, self.rule)(environ, start_response)


def install(app: Flask, parts: Iterable[Routes]) -> None:
    """Call it before adding any other middleware, so that all of that applies here too."""
    by_method: dict[str, list[_Route]] = defaultdict(list)
    for part in parts:
        for (method, rule), handle in part.short_paths.items():
            # Flask ignores extra slashes at the start, and must never get one of these routes.
            pattern = re.compile("/*" + re.sub(r"<(\w+)>", r"(?P<\1>[^/]+)", rule))
            by_method[method].append(_Route(rule, pattern, handle))
    by_method["HEAD"] = by_method["GET"]
    through_flask = app.wsgi_app

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace")
        for route in by_method.get(environ["REQUEST_METHOD"], ()):
            if found := route.pattern.fullmatch(path):
                return route.serve(environ, start_response, found.groupdict())
        return through_flask(environ, start_response)

    app.wsgi_app = application  # type: ignore[method-assign]

"""For the commands that are clients: they need a URL and a token, and no database."""

import random
import re
import time
from collections.abc import Callable, Mapping
from functools import wraps
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

import click
import urllib3

from ..live.shapes import MAX_POLL_SECONDS
from .transcript import harmless

_TIMEOUT = urllib3.Timeout(connect=5, read=MAX_POLL_SECONDS + 10)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_LONGEST_PAUSE_SECONDS = 5


class Unreachable(click.ClickException):
    """Relay may or may not have acted on the request."""


class Remote:
    """Repeats a request after any passing failure, so each must be safe to repeat."""

    def __init__(self, url: str, headers: Mapping[str, str], patience_seconds: float) -> None:
        self.patience_seconds = patience_seconds
        self._url = url.rstrip("/")
        self._pool = urllib3.PoolManager(headers=headers, timeout=_TIMEOUT, retries=False)

    def get(self, path: str, **query: object) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        encoded = urlencode(given, doseq=True, errors="surrogateescape")
        return self._call("GET", f"{path}?{encoded}")

    def post(self, path: str, body: object) -> Any:
        return self._call("POST", path, body)

    def _call(self, method: str, path: str, body: object = None) -> Any:
        deadline = time.monotonic() + self.patience_seconds
        pause, last_cause = 0.2, None
        while True:
            try:
                reply = self._pool.request(method, f"{self._url}/v1{path}", json=body)
            except (urllib3.exceptions.LocationValueError, urllib3.exceptions.SSLError) as error:
                raise Unreachable(f"Cannot use {self._url}: {error}") from None
            except urllib3.exceptions.HTTPError as error:
                cause, asked = f"No answer from {self._url}: {error.__cause__ or error}.", ""
            else:
                if reply.status not in _PASSING_STATUSES:
                    return self._result(reply)
                cause, asked = self._cause(reply), reply.headers.get("Retry-After", "")
            # Jittered, so that the clients of a server that stops do not all return at once.
            seconds = (int(asked) if asked.isdecimal() else 0) + random.uniform(pause / 2, pause)  # noqa: S311
            if time.monotonic() + seconds > deadline:
                raise Unreachable(harmless(cause))
            if cause != last_cause:
                click.echo(f"{harmless(cause)} Trying again.", err=True)
            time.sleep(seconds)
            pause, last_cause = min(2 * pause, _LONGEST_PAUSE_SECONDS), cause

    def _result(self, reply: urllib3.BaseHTTPResponse) -> Any:
        is_json = reply.headers.get("Content-Type") == "application/json"
        if reply.status >= HTTPStatus.MULTIPLE_CHOICES or not is_json:
            raise click.ClickException(harmless(self._cause(reply)))
        return reply.json()

    def _cause(self, reply: urllib3.BaseHTTPResponse) -> str:
        if reply.headers.get("Content-Type") != "application/problem+json":
            return f"{self._url} answered {reply.status}, and not as Relay would. Check the URL."
        problem = reply.json()
        return f"{problem['detail']} ({problem['code']})"


def conversation_path(conversation: str) -> str:
    return f"/conversations/{_encoded(conversation)}"


def with_remote(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that say where and who, and passes a `Remote` as the first argument."""

    @_setting("--url", default="http://127.0.0.1:8000", show_default=True, help="Relay's origin.")
    @_setting("--token", required=True, help="A user's or bot's token, or an API key.")
    @_setting("--user", metavar="ID", help="With an API key: the user to act as.")
    @_setting("--tenant", metavar="SLUG", help="With an operator's token or the admin key.")
    @click.option(
        "--retry-for",
        type=click.IntRange(0),
        default=30,
        show_default=True,
        metavar="SECONDS",
        help="How long to keep trying while Relay is away.",
    )
    @wraps(command)
    def connect(
        url: str, token: str, user: str | None, tenant: str | None, retry_for: int, **rest: Any
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise click.BadParameter("Start it with http:// or https://.", param_hint="--url")
        if not re.fullmatch(r"[ -~]+", token := token.strip()):
            raise click.BadParameter("It is empty or has stray characters.", param_hint="--token")
        named = {"Relay-User": user, "Relay-Tenant": tenant}
        headers = {name: _encoded(value) for name, value in named.items() if value}
        headers |= {"Authorization": f"Bearer {token}", "Accept-Encoding": "gzip"}
        command(Remote(url, headers, retry_for), **rest)

    return connect


def _setting(name: str, **options: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, envvar=f"RELAY_{name[2:].upper()}", show_envvar=True, **options)


def _encoded(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")

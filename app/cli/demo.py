"""The demo tenant of `relay dev`, made through the public API as an integrator would."""

import shlex
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

import urllib3

from .local.private_files import write_private

TENANT = "demo"
USERS = {"ada": "Ada", "bo": "Bo"}
CONVERSATION = "general"
MESSAGES = (
    ("ada", "@bo", "This one is just between us."),
    ("ada", CONVERSATION, "Welcome to Relay!"),
    ("bo", CONVERSATION, "Paste the curl line from your terminal, and watch it arrive here."),
)
TIMEOUT_SECONDS = 30


class DemoError(Exception):
    """The server refused a request, or did not answer."""


class Demo:
    def __init__(self, origin: str, admin_key: str, data_dir: Path) -> None:
        self._api = f"{origin}/v1"
        self._as_platform = {"Authorization": f"Bearer {admin_key}"}
        self._as_tenant = {**self._as_platform, "Relay-Tenant": TENANT}
        self._api_key = data_dir / "demo-api-key"
        self._signing_secret = data_dir / "demo-signing-secret"
        self._unfinished = data_dir / "demo-unfinished"

    def seed_once(self) -> None:
        """Create and fill the tenant if it is absent, and finish a seeding that was cut off."""
        if not self._as_key_holder():
            self._create_tenant()
        if self._unfinished.exists():
            self._fill_tenant()
            self._unfinished.unlink()

    def sign_in_links(self) -> dict[str, str]:
        """Return a fresh link for each user's name."""
        return {
            name: self._call("POST", f"/users/{user}/sign-in-links", self._as_tenant, {})["url"]
            for user, name in USERS.items()
        }

    def curl_command(self) -> str:
        # An API key is shown only once, so a tenant that was found in place needs the admin key.
        credential = self._as_key_holder() or self._as_tenant
        words = ["curl", f"{self._api}/conversations/{CONVERSATION}/messages"]
        for name, value in {**credential, "Relay-User": "bo"}.items():
            words += ["-H", f"{name}: {value}"]
        return shlex.join([*words, "-d", "Hello from curl"])

    def _as_key_holder(self) -> dict[str, str] | None:
        # The file alone proves nothing: DATABASE_URL may name another database than last time.
        if not self._api_key.exists():
            return None
        headers = {"Authorization": f"Bearer {self._api_key.read_text().strip()}"}
        reply = self._request("GET", f"/tenants/{TENANT}", headers)
        return None if reply.status == HTTPStatus.UNAUTHORIZED else headers

    def _create_tenant(self) -> None:
        wanted = {"slug": TENANT, "directory": "open"}
        if created := self._call("POST", "/tenants", self._as_platform, wanted):
            self._unfinished.touch()
            write_private(self._api_key, created["apiKey"])
            write_private(self._signing_secret, created["signingSecret"])

    def _fill_tenant(self) -> None:
        """Every step can be repeated."""
        for user, name in USERS.items():
            self._call("PUT", f"/users/{user}", self._as_tenant, {"name": name})
        group = {"slug": CONVERSATION, "title": "General", "memberIds": [*USERS], "ownerId": "ada"}
        self._call("POST", "/conversations", self._as_tenant, group)
        for number, (sender, conversation, body) in enumerate(MESSAGES):
            self._call(
                "POST",
                f"/conversations/{conversation}/messages",
                {**self._as_tenant, "Relay-User": sender},
                {"body": body, "clientId": f"demo-{number}"},
            )

    def _call(self, method: str, path: str, headers: Mapping[str, str], body: object) -> Any:
        """Return the reply's JSON, or None if what it would create exists already."""
        reply = self._request(method, path, headers, body)
        if reply.status == HTTPStatus.CONFLICT:
            return None
        if reply.status >= HTTPStatus.BAD_REQUEST:
            raise DemoError(f"{method} {path} got {reply.status}: {reply.data.decode()}")
        return reply.json()

    def _request(
        self, method: str, path: str, headers: Mapping[str, str], body: object = None
    ) -> urllib3.BaseHTTPResponse:
        try:
            return urllib3.request(
                method,
                self._api + path,
                json=body,
                # An idle connection left open would hold up the server's shutdown.
                headers={**headers, "Connection": "close"},
                timeout=TIMEOUT_SECONDS,
                retries=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise DemoError(f"{method} {path} got no answer: {error}") from error

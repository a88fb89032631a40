"""A noisy user, a colleague of theirs, and someone in another tenant, all on one worker."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TypeAlias

import httpx
import jwt

from app.core.settings import Settings
from rig.callers import Caller, Tenant, http, ok
from rig.deployment import Deployment, Instance
from rig.texts import chat_line

# What the noisy one got, by status or in words.
Outcomes: TypeAlias = Counter[int | str]
# It prepares what it needs, and returns the noise to make.
Abuse: TypeAlias = Callable[["Scene"], Callable[[], Outcomes]]

_BACKENDS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'relay'
"""
_PAUSE_SECONDS = 0.05


@dataclass
class Report:
    allowed_connections: int
    most_connections: int = 0
    outcomes: Outcomes = field(default_factory=Counter)
    # Of each request of the colleague, and of the other tenant.
    waits: tuple[list[float], list[float]] = field(default_factory=lambda: ([], []))
    refusals: list[str] = field(default_factory=list)


class Scene:
    def __init__(
        self, deployment: Deployment, web: Instance, stack: ExitStack, seconds: float
    ) -> None:
        """`seconds` is how long the noise lasts, and abuses scale their sizes by it."""
        self.deployment, self.web, self.stack, self.seconds = deployment, web, stack, seconds
        self.tenant, self.other = (Tenant(web.url, deployment.admin_key) for _ in range(2))
        for tenant in (self.tenant, self.other):
            tenant.group("general", "noisy", "quiet", ownerId="quiet")
        self.tenant.group("den", "noisy", ownerId="noisy")
        self.noisy = self.tenant.user("noisy")

    def run(self, abuse: Abuse) -> Report:
        make_noise = abuse(self)
        report = Report(Settings.from_environment(self.web.environment).connections)
        days = [_ordinary_requests(tenant) for tenant in (self.tenant, self.other)]
        is_over = threading.Event()

        def live(day: Iterator[Callable[[], httpx.Response]], waits: list[float]) -> None:
            while not is_over.wait(_PAUSE_SECONDS):
                started_at = time.monotonic()
                reply = next(day)()
                waits.append(time.monotonic() - started_at)
                if not reply.is_success:
                    report.refusals.append(f"{reply.request.url.path[:40]}: {reply.text.strip()}")

        def count_connections() -> None:
            while not is_over.wait(0.25):
                [(backends,)] = self.deployment.sql(_BACKENDS)
                report.most_connections = max(report.most_connections, backends)

        with ThreadPoolExecutor(3) as pool:
            running = [pool.submit(live, *each) for each in zip(days, report.waits, strict=True)]
            running.append(pool.submit(count_connections))
            try:
                report.outcomes = make_noise()
            finally:
                is_over.set()
        for each in running:
            each.result()
        return report


def _ordinary_requests(tenant: Tenant) -> Iterator[Callable[[], httpx.Response]]:
    quiet = tenant.user("quiet")
    hook = ok(tenant.post("/conversations/general/hooks", {"name": "Builds"}))["url"]
    numbers = itertools.count()

    def arrive() -> httpx.Response:
        """With a token that Relay has not seen. The next request needs a new connection."""
        claims = {"tenant": tenant.slug, "sub": "quiet", "exp": time.time() + 600}
        token = jwt.encode(claims, tenant.signing_secret)
        return Caller(tenant.url, token, {"Connection": "close"}).get("/me")

    return itertools.cycle(
        [
            lambda: quiet.send("general", chat_line(next(numbers))),
            lambda: quiet.get("/conversations/general/messages"),
            arrive,
            lambda: http.post(hook, json={"text": chat_line(next(numbers))}),
            lambda: quiet.get("/search", params={"q": "the"}),
        ]
    )

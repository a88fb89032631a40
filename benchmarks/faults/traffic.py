"""Senders and readers that behave as real clients do, and the reckoning of what they saw."""

import itertools
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import NamedTuple, Self

import httpx

from rig.callers import Tenant, ok
from rig.feeds import FeedReader
from rig.tally import Tally, tally
from rig.waiting import wait_for

_SENDERS = 4
_END = "end"


class Outcome(NamedTuple):
    acknowledged: int
    retries: int
    total: Tally  # over history and every feed
    slowest_reply_seconds: float
    slowest_delivery_seconds: float


class Traffic:
    def __init__(self, urls: list[str], admin_key: str, step: int) -> None:
        self._urls, self._step = urls, step
        self.tenant = Tenant(urls[0], admin_key)
        names = [f"sender{n}" for n in range(_SENDERS)]
        self._chat_id = self.tenant.group("chat", "reader", *names)["id"]
        self.reader = self.tenant.user("reader", expiresIn=86400)
        self._senders = [self.tenant.user(name, expiresIn=86400) for name in names]
        self._acknowledged: dict[str, tuple[str, float]] = {}  # by id: the body, and when
        self._replies: list[float] = []
        self._is_done = threading.Event()
        self._stack = ExitStack()
        self.feeds: list[FeedReader] = []

    def __enter__(self) -> Self:
        for url, transport in itertools.product(self._urls, ("sse", "poll")):
            feed = self.reader.via(url).feed(transport, reconnects=True, types="message:new")
            self.feeds.append(self._stack.enter_context(feed))
        pool = self._stack.enter_context(ThreadPoolExecutor(_SENDERS))
        self._stack.callback(self._is_done.set)
        self._sending = [pool.submit(self._keep_sending, n) for n in range(_SENDERS)]
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def flow(self) -> None:
        """Returns once some more messages have been acknowledged."""
        wanted = len(self._acknowledged) + self._step
        self._wait(lambda: len(self._acknowledged) >= wanted)

    def stall(self) -> None:
        """Returns once every sender could have been turned away."""
        wanted = self._retries() + _SENDERS
        self._wait(lambda: self._retries() >= wanted)

    def deliver(self, seconds: float) -> None:
        """Waits for every feed to have all that is acknowledged now. What is later is lost."""
        wanted = set(self._acknowledged.copy())
        try:
            wait_for(lambda: all(wanted <= f.arrived_at.keys() for f in self.feeds), seconds)
        except TimeoutError:
            for feed in self.feeds:
                feed.close()

    def reckon(self, patience: float) -> Outcome:
        self._is_done.set()
        for sending in self._sending:
            sending.result()
        self._send(0, _END)  # so that a late double is seen too
        self.deliver(patience)
        expected = [(id_, body) for id_, (body, _) in sorted(self._acknowledged.items())]
        copies = [self.reader.messages("chat"), *(f.of_type("message:new") for f in self.feeds)]
        tallies = [
            tally(
                expected,
                [(m["id"], m["body"]) for m in copy if m["conversationId"] == self._chat_id],
            )
            for copy in copies
        ]
        # Ids are Relay's own word on order, so each sender's order is checked against them too.
        for n in range(_SENDERS):
            sent = [body for body, _ in self._acknowledged.values() if body.startswith(f"{n}.")]
            in_order = tally(sent, [body for _, body in expected if body.startswith(f"{n}.")])
            tallies.append(in_order._replace(received=0))
        delays = [
            feed.arrived_at[id_] - at
            for feed in self.feeds
            for id_, (_, at) in self._acknowledged.items()
            if id_ in feed.arrived_at
        ]
        total = Tally(*map(sum, zip(*tallies, strict=True)))
        return Outcome(len(expected), self._retries(), total, max(self._replies), max([0, *delays]))

    def _retries(self) -> int:
        return len(self._replies) - len(self._acknowledged)

    def _wait(self, condition: Callable[[], bool]) -> None:
        wait_for(lambda: condition() or any(s.done() and s.result() for s in self._sending), 60)

    def _keep_sending(self, sender: int) -> None:
        for number in itertools.count():
            if self._is_done.wait(0.02):
                return
            self._send(sender, f"{sender}.{number}")

    def _send(self, sender: int, body: str) -> None:
        """Retries with the same key, at each instance in turn, until it is acknowledged."""
        deadline = time.monotonic() + 90
        for attempt in itertools.count(sender + len(self._acknowledged)):
            caller = self._senders[sender].via(self._urls[attempt % len(self._urls)])
            started = time.monotonic()
            reply = None
            with suppress(httpx.TransportError):
                reply = caller.send("chat", body, key=body)
            self._replies.append(time.monotonic() - started)
            is_worth_retrying = reply is None or (
                reply.status_code == 503 and "Retry-After" in reply.headers
            )
            if reply is not None and not is_worth_retrying:
                self._acknowledged[ok(reply)["id"]] = (body, time.monotonic())
                return
            if time.monotonic() > deadline:
                raise TimeoutError(f"{body} was never acknowledged")
            time.sleep(0.1)

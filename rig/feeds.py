"""Readers of the feed with one interface for both transports, each on a thread of its own."""

import json
import socket
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

Event = dict[str, Any]


class Refused(Exception):
    def __init__(self, response: HTTPResponse) -> None:
        self.status = response.status
        body = response.read()
        is_problem = response.headers["Content-Type"] == "application/problem+json"
        self.code = json.loads(body)["code"] if is_problem else None
        super().__init__(f"{self.status} {body.decode()}")


class FeedReader(ABC):
    """With `reconnects` it resumes after any passing failure, as a real client does."""

    def __init__(
        self, url: str, headers: Mapping[str, str], query: Mapping[str, Any], *, reconnects: bool
    ) -> None:
        self.url = url
        self.cursor: str | None = query.get("after")
        self.events: list[Event] = []
        self.arrived_at: dict[str, float] = {}  # by event id, on the monotonic clock
        self.ended: str | None = None  # the close reason, or the code of the refusal
        self.connections = 0
        self._headers = dict(headers)
        self._query = dict(query)
        self._reconnects = reconnects
        self._taken = 0
        self._is_closed = False
        self._socket: socket.socket | None = None
        self._changed = threading.Condition()
        self._open()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed = True
        while self._thread.is_alive():
            self.hang_up()
            self._thread.join(0.05)

    def hang_up(self) -> None:
        with suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stops reading, with the connection left open."""
        with self._changed:
            yield

    def of_type(self, type_: str) -> list[Any]:
        """The data of every such event so far."""
        return [event["data"] for event in list(self.events) if event["type"] == type_]

    def until(self, is_last: Callable[[Event], bool], seconds: float = 20) -> list[Event]:
        """Takes the events that have not been taken yet, up to the first that matches."""
        first = self._taken
        deadline = time.monotonic() + seconds
        with self._changed:
            while True:
                if not self._changed.wait_for(
                    lambda: self._taken < len(self.events), deadline - time.monotonic()
                ):
                    raise TimeoutError(f"Got only {self.events[first:][-20:]}; ended: {self.ended}")
                self._taken += 1
                if is_last(self.events[self._taken - 1]):
                    return self.events[first : self._taken]

    def next(self, type_: str, seconds: float = 20) -> Any:
        """The data of the next event of this type."""
        return self.until(lambda event: event["type"] == type_, seconds)[-1]["data"]

    def through(self, body: str, seconds: float = 20) -> list[str]:
        """The durable events up to this message: a message as its body, any other as its type."""
        events = self.until(lambda event: _label(event) == body, seconds)
        return [_label(event) for event in events if event.get("id")]

    def wait_until_ended(self, seconds: float = 20) -> str | None:
        self._thread.join(seconds)
        return self.ended

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _read(self) -> None: ...

    def _run(self) -> None:
        is_open = True
        while not self._is_closed:
            try:
                if not is_open:
                    self._open()
                self._read()
            except Refused as refusal:
                self.ended = refusal.code
                if refusal.status < 429:
                    return
                time.sleep(0.1)
            except (OSError, HTTPException):
                self.ended = "disconnected"
                time.sleep(0.02)
            is_open = False
            if not self._reconnects:
                return

    def _get(self, path: str, **query: Any) -> HTTPResponse:
        query = {
            k: v for k, v in {**self._query, "after": self.cursor, **query}.items() if v is not None
        }
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        self.connections += 1
        try:
            headers = {**self._headers, "Connection": "close"}
            connection.request("GET", f"/v1{path}?{urlencode(query, doseq=True)}", headers=headers)
            # http.client lets go of its socket once the reply starts, so hanging up needs a copy.
            self._close_socket()
            self._socket = connection.sock.dup()
            response = connection.getresponse()
        except BaseException:
            connection.close()
            self._close_socket()
            raise
        if response.status != 200:
            self._close_socket()
            with response:
                raise Refused(response)
        return response

    def _close_socket(self) -> None:
        if self._socket:
            self._socket.close()

    def _add(self, events: list[Event], cursor: str | None) -> None:
        with self._changed:
            self.events += events
            for event in events:
                self.arrived_at.setdefault(event.get("id", ""), time.monotonic())
            self.cursor = cursor or self.cursor
            self._changed.notify_all()


class StreamReader(FeedReader):
    def _open(self) -> None:
        self._response = self._get("/stream")
        ready = self._frame()
        if ready["event"] != "ready":
            raise HTTPException(f"The first frame was {ready}")
        self._add([], ready["id"])

    def _read(self) -> None:
        try:
            while (frame := self._frame())["event"] != "close":
                event = {"type": frame["event"], "data": json.loads(frame["data"])}
                if "id" in frame:
                    event["id"] = frame["id"]
                self._add([] if frame["event"] == "ping" else [event], frame.get("id"))
            self.ended = json.loads(frame["data"])["reason"]
        finally:
            self._response.close()
            self._close_socket()

    def _frame(self) -> dict[str, str]:
        fields = {}
        while (line := self._response.readline()) != b"\n":
            if not line.endswith(b"\n"):
                raise ConnectionError("The stream was cut")
            name, _, value = line[:-1].decode().partition(": ")
            fields[name] = value
        return fields


class PollReader(FeedReader):
    def _open(self) -> None:
        self._poll(wait=0)

    def _read(self) -> None:
        while not self._is_closed:
            self._poll()

    def _poll(self, **query: Any) -> None:
        try:
            with self._get("/events", **query) as response:
                page = json.loads(response.read())
        finally:
            self._close_socket()
        self._add(page["events"], page["cursor"])


def _label(event: Event) -> str:
    return str(event["data"]["body"] if event["type"] == "message:new" else event["type"])

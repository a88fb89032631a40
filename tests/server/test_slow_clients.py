"""Clients that connect and then say too little, too much, or nothing."""

import select
import socket
from contextlib import suppress
from threading import Thread

import pytest

from app.server import access_log
from app.server.connection import Connection
from app.server.requests import Requests
from rig.callers import Tenant, http, ok
from rig.waiting import wait_for
from tests.checks import refusal
from tests.http.wire import Wire, head

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: relay\r\n"
FILE_LIMIT = 200


def padding(kib):
    return b"".join(b"X-%d: %b\r\n" % (n, b"x" * 1014) for n in range(kib))


def have_heard(wires):
    """Those that have been answered or hung up on."""
    poll = select.poll()
    for wire in wires:
        poll.register(wire.socket, select.POLLIN)
    ready = dict(poll.poll(0))
    return [wire for wire in wires if wire.socket.fileno() in ready]


@pytest.fixture(scope="module", autouse=True)
def left_waiting(web):
    """Begun before the first test and read by the last, since Relay waits 10 s for a head."""
    with Wire(web) as used, Wire(web) as silent, Wire(web) as dripping, Wire(web) as second:
        for wire in (used, second):
            ok(wire.send(HEALTH + b"\r\n").reply())

        def drip(wire):
            with suppress(OSError, ValueError):
                wire.send(HEALTH + b"X-Slow: ")
                while not select.select([wire.socket], [], [], 0.7)[0]:
                    wire.send(b"x")

        for wire in (dripping, second):
            Thread(target=drip, args=[wire], daemon=True).start()
        yield used, silent, [dripping, second]


@pytest.fixture(scope="module")
def cramped(deployment):
    """With few descriptors."""
    web = deployment.instance()
    web.command = ["sh", "-c", f'ulimit -n {FILE_LIMIT} && exec "$@"', "sh", *web.command]
    with web:
        yield web
        assert '"level":"error"' not in web.log.read_text()
        assert "Traceback" not in web.log.read_text()


def test_a_head_is_refused_as_it_passes_32_kib(web):
    with Wire(web) as wire:
        for _ in range(2):
            ok(wire.send(HEALTH + padding(31) + b"\r\n").reply())
        refused = wire.send(HEALTH + padding(33)).reply()

    assert refusal(refused) == (431, "invalid_payload")
    assert "32 KiB" in refused.json()["detail"]


@pytest.mark.parametrize(
    "begin",
    [
        lambda _: b"",
        lambda _: HEALTH,
        lambda _: HEALTH + b"Content-Length: 9\r\n\r\n",
        lambda ada: head(ada, b"Content-Length: 9"),
    ],
    ids=["silent", "unfinished head", "unwanted body", "stalled body"],
)
def test_slow_clients_make_room_for_a_send_and_for_a_routers_idle_connection(
    cramped, ada, stack, begin
):
    router = stack.enter_context(Wire(cramped))
    ok(router.send(head(ada, line=b"GET /v1/me HTTP/1.1")).reply())
    slow = [stack.enter_context(Wire(cramped)).send(begin(ada)) for _ in range(2 * FILE_LIMIT)]

    with Wire(cramped) as new:
        new.socket.settimeout(5)  # well before any deadline would free a place
        ok(new.send(head(ada, b"Content-Length: 2") + b"Hi").reply())

    ok(router.send(HEALTH + b"\r\n").reply())
    slow[0].socket.settimeout(5)
    slow[0].rest()


def test_idle_connections_make_room_when_nothing_else_can(cramped, stack):
    for _ in range(FILE_LIMIT + 20):
        ok(stack.enter_context(Wire(cramped)).send(HEALTH + b"\r\n").reply())


def test_with_every_feed_taken_there_are_descriptors_for_everything_else(
    deployment, cramped, stack
):
    acme = Tenant(cramped.url, deployment.admin_key)
    acme.group("general", *(f"u{n}" for n in range(10)))
    users = [acme.user(f"u{n}") for n in range(10)]
    stream = b"GET /v1/stream HTTP/1.1"

    statuses = [
        stack.enter_context(Wire(cramped)).send(head(user, line=stream)).socket.recv(12)[-3:]
        for user in users * (FILE_LIMIT // 10)
    ]
    for _ in range(FILE_LIMIT):
        stack.enter_context(Wire(cramped))

    assert set(statuses) == {b"200", b"503"}
    assert f"up to {statuses.count(b'200')} feeds" in cramped.log.read_text()
    ok(http.get(f"{cramped.url}/healthz"))
    ok(http.get(f"{cramped.url}/readyz"))
    users[0].say("general", "Still room")
    ok(users[0].post("/conversations/general/attachments?name=a.txt", content=b"Text"))


def test_unfinished_requests_share_one_bound_on_memory(web, ada, stack):
    ok(ada.get("/me"))
    heads = [stack.enter_context(Wire(web)).send(HEALTH + padding(31)) for _ in range(200)]
    body = head(ada, b"Content-Length: 262144") + b"x" * 250_000
    bodies = [stack.enter_context(Wire(web)).send(body) for _ in range(200)]

    # 32 MiB holds 134 of these bodies at most.
    wait_for(lambda: len(have_heard(bodies)) >= 200 - 134, seconds=8)

    refused = have_heard(bodies)[0].reply()
    assert refusal(refused) == (429, "rate_limited")
    assert refused.headers["Connection"] == "close"
    assert len(have_heard(heads + bodies)) < 400
    ada.say("general", "x" * 4000)


def test_clients_that_never_read_their_replies_make_room(cramped, stack):
    requests = b"GET /openapi.json HTTP/1.1\r\nHost: relay\r\n\r\n" * 40
    for _ in range(FILE_LIMIT):
        deaf = stack.enter_context(socket.socket())
        # The kernel would otherwise take megabytes of replies off the server's hands.
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        deaf.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
        deaf.connect(("127.0.0.1", cramped.port))
        deaf.sendall(requests)

    with Wire(cramped) as new:
        ok(new.send(HEALTH + b"\r\n").reply())


@pytest.mark.parametrize(
    "unit",
    [
        HEALTH + b"\r\n",
        HEALTH + b"Transfer-Encoding: chunked\r\n\r\n" + b"1\r\nx\r\n" * 500 + b"0\r\n\r\n",
    ],
    ids=["pipelined", "one-byte chunks"],
)
def test_much_work_in_few_bytes_waits_for_an_ordinary_request(cramped, stack, unit):
    def named(request, id_):
        return request.replace(b"Host:", b"X-Request-Id: %b\r\nHost:" % id_)

    start = cramped.log.stat().st_size
    [worker] = cramped.workers()
    worker.suspend()  # so that all of it is there at once
    try:
        for _ in range(10):
            stack.enter_context(Wire(cramped)).send(named(unit, b"greedy-one") * 20)
        other = stack.enter_context(Wire(cramped)).send(named(HEALTH + b"\r\n", b"bystander"))
    finally:
        worker.resume()

    ok(other.reply())
    wait_for(lambda: cramped.log.read_text()[start:].count("greedy-one") == 200)
    assert cramped.log.read_text()[start:].partition("bystander")[0].count("greedy-one") <= 10


@pytest.mark.parametrize(("per_read", "turns"), [(1, 0), (3, 2)], ids=["quick", "pipelined"])
def test_only_a_client_that_pipelines_queues_for_turns(monkeypatch, per_read, turns):
    """On a busy worker that queue takes seconds, and a poll loop can be back at once."""
    monkeypatch.setattr(access_log, "add", lambda *_: None)
    reads, taken, served = [(HEALTH + b"\r\n") * per_read] * (3 // per_read), [], []

    class Eager(Connection):
        def recv(self, _most):
            return reads.pop() if reads else b""

        def take_turn(self):
            taken.append(True)

    def app(_environ, start_response):
        served.append(start_response("204 No Content", []))
        return []

    near, far = socket.socketpair()
    with near, far:
        Requests(app, {}, lambda: True, Eager(near, room=None), "").serve()

    assert (len(served), len(taken)) == (3, turns)


def test_a_body_in_one_byte_chunks_is_taken_whole(web, ada):
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in b"x" * 4000)

    with Wire(web) as wire:
        wire.send(head(ada, b"Transfer-Encoding: chunked") + chunks + b"0\r\n\r\n")

        assert ok(wire.reply())["body"] == "x" * 4000


def test_a_head_has_ten_seconds_but_a_used_connection_may_idle(left_waiting):
    used, silent, dripping = left_waiting

    for wire in dripping:
        assert refusal(wire.reply()) == (408, "invalid_payload")
    assert silent.rest() == b""
    ok(used.send(HEALTH + b"\r\n").reply())

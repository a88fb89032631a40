"""The forms in which real clients and proxies send a request, and how each is answered."""

import re
import socket
from random import Random

import pytest

from app.server.bodies import BrokenBody, ChunkedBody
from app.server.replies import Reply
from rig.callers import ok
from tests.chance import SEED
from tests.checks import refusal
from tests.http.wire import Wire, head

CHUNKED = b"Transfer-Encoding: chunked"
LAST = b"GET /healthz HTTP/1.1\r\nHost: relay\r\nConnection: close\r\n\r\n"


def statuses(replies):
    return [int(status) for status in re.findall(rb"HTTP/1\.[01] (\d+) ", replies)]


@pytest.mark.parametrize(
    ("framing", "content"), [(b"Content-Length: 2", b"Hi"), (CHUNKED, b"2\r\nHi\r\n0\r\n\r\n")]
)
def test_an_offer_of_http_2_is_passed_over_and_its_body_is_read(web, ada, framing, content):
    offer = (b"Connection: Upgrade, HTTP2-Settings", b"Upgrade: h2c", b"HTTP2-Settings: AAMAAABk")

    with Wire(web) as wire:
        replies = wire.send(head(ada, *offer, framing) + content + LAST).rest()

    assert statuses(replies) == [201, 200]
    assert ada.history("general") == ["Hi"]


@pytest.mark.parametrize(
    "target", ["/v1/users/zoë", "/v1/users/zo%C3%AB?_=é#top", "http://relay/v1/users/zoë?_=1"]
)
def test_a_url_may_be_as_it_was_typed(web, acme, target):
    ok(acme.put("/users/zoë", {}))

    with Wire(web) as wire:
        reply = wire.send(head(acme, line=f"GET {target} HTTP/1.1".encode())).reply()

    assert ok(reply)["id"] == "zoë"


def test_a_header_with_an_underscore_cannot_pass_for_another(web, acme):
    with Wire(web) as wire:
        me = b"GET /v1/me HTTP/1.1"

        assert ok(wire.send(head(acme, b"relay-user: ada \t", line=me)).reply())
        assert refusal(wire.send(head(acme, b"Relay_User: ada", line=me)).reply())[0] == 400


def test_requests_are_told_apart_wherever_the_network_cuts_them(web, ada):
    random = Random(SEED)
    requests = (
        head(ada, CHUNKED) + b"6;note=x\r\nA\r\n\r\nB\r\n0\r\nTrailer: x\r\n\r\n"
        + head(ada, b"Content-Length: 1") + b"C\r\n"  # old clients add a line after a body
        + head(ada, CHUNKED) + b"1\r\nD\r\n0\r\n\r\n"
        + LAST
    )  # fmt: skip

    for longest in (1, 3, 50, len(requests)):
        with Wire(web) as wire:
            wire.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            rest = requests
            while rest:
                size = random.randint(1, longest)
                wire.send(rest[:size])
                rest = rest[size:]
            assert statuses(wire.rest()) == [201, 201, 201, 200]

    assert ada.history("general") == ["A\r\n\r\nB", "C", "D"] * 4


class Arrived:
    """A connection whose client has sent this much, and hung up."""

    def __init__(self, data, piece_bytes=65536):
        self.unread = data
        self.piece_bytes = piece_bytes
        self.takes = 0

    def take(self, most):
        self.takes += 1
        size = min(most, self.piece_bytes)
        piece, self.unread = self.unread[:size], self.unread[size:]
        return piece

    def take_turn(self):
        pass


@pytest.mark.parametrize("piece_bytes", range(1, 8))
def test_a_chunked_body_takes_nothing_of_the_next_request(piece_bytes):
    connection = Arrived(b"3\r\n\n\r\n\r\n1\r\nx\r\n0\r\n\r\nGET /", piece_bytes)

    assert ChunkedBody(connection).read() == b"\n\r\nx"
    assert connection.unread == b"GET /"


def test_blank_lines_in_a_chunk_cost_no_more_than_other_bytes():
    def takes(content):
        connection = Arrived(b"%x\r\n%b\r\n0\r\n\r\n" % (len(content), content))
        assert ChunkedBody(connection).read() == content
        return connection.takes

    assert takes(b"\r\n" * 50_000) == takes(b"xx" * 50_000)


@pytest.mark.parametrize(
    "content",
    [
        *(size + b"\r\nHi\r\n0\r\n\r\n" for size in (b"", b"+2", b"0x2", b"0_2", b" 2", b"2 ")),
        b"2\nHi\r\n0\r\n\r\n",
        b"2;a\rb\r\nHi\r\n0\r\n\r\n",
        b"2;" + b"a" * 40_000 + b"\r\nHi\r\n0\r\n\r\n",
        b"2\r\nHi\n0\r\n\r\n",
        b"2\r\nHigh0\r\n\r\n",
        b"2\r\nHi\r\n0\r\n\n",
        b"2\r\nHi\r\n0\r\nGET http://relay/ HTTP/1.1\r\n\r\n",
        b"2\r\nHi\r\n0\r\n",
        b"2\r\nH",
    ],
    ids=lambda content: repr(content[:20]),
)
def test_a_badly_chunked_body_is_refused(content):
    body = ChunkedBody(Arrived(content))

    with pytest.raises(BrokenBody):
        body.read()
    assert body.has_failed


@pytest.mark.parametrize(
    ("protocol", "header", "count"),
    [
        (b"HTTP/1.1", b"Accept: */*", 2),
        (b"HTTP/1.1", b"Connection: TE, Close", 1),
        (b"HTTP/1.0", b"Accept: */*", 1),
        (b"HTTP/1.0", b"Connection: Keep-Alive", 2),
    ],
)
def test_a_connection_stays_open_if_its_client_wants(web, ada, protocol, header, count):
    with Wire(web) as wire:
        replies = wire.send(head(ada, header, line=b"GET /v1/me " + protocol) + LAST).rest()

    assert statuses(replies) == [200] * count


@pytest.mark.parametrize(
    "line", [b"HEAD /v1/me", b"HEAD /v1/events", b"POST /v1/conversations/general/typing"]
)
def test_a_reply_without_a_body_is_followed_at_once_by_the_next(web, ada, line):
    with Wire(web) as wire:
        replies = wire.send(head(ada, line=line + b" HTTP/1.1") + LAST).rest()

    first, _, second = replies.partition(b"\r\n\r\n")
    assert statuses(first) in ([200], [204])
    assert b"\r\nDate: " in first
    assert second.startswith(b"HTTP/1.1 200 ")


@pytest.mark.parametrize(
    "request_",
    [
        b"GET /healthz HTTP/1.1\nHost: relay\n\n",
        b"GET /healthz HTTP/1.1\r\nHost: relay\r\n folded\r\n\r\n",
        b"GET /healthz HTTP/1.1\r\nHost : relay\r\n\r\n",
        b"GET /healthz HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        b"GET /healthz HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
        b"GET /healthz HTTP/1.1\r\nContent-Length: " + b"0" * 5000 + b"\r\n\r\n",
        b"GET /healthz\r\n\r\n",
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    ],
)
def test_what_a_proxy_might_read_differently_is_refused_and_ends_the_connection(web, request_):
    with Wire(web) as wire:
        assert statuses(wire.send(request_ + LAST).rest()) == [400]


def test_a_client_that_expects_100_continue_is_told_once(web, ada):
    go_on = b"HTTP/1.1 100 Continue\r\n\r\n"
    with Wire(web) as wire:
        wire.send(head(ada, b"Expect: 100-continue", b"Content-Length: 2", b"Connection: close"))

        assert wire.socket.recv(len(go_on)) == go_on
        assert wire.send(b"Hi").rest().startswith(b"HTTP/1.1 201 ")


def test_trailers_are_held_to_the_size_of_a_head(web, ada):
    def send(kib):
        trailers = b"".join(b"X-%d: %b\r\n" % (n, b"x" * 1014) for n in range(kib))
        with Wire(web) as wire:
            return wire.send(head(ada, CHUNKED) + b"2\r\nHi\r\n0\r\n" + trailers + b"\r\n").reply()

    assert send(30).status_code == 201
    assert refusal(send(48)) == (400, "invalid_payload")


@pytest.mark.parametrize("value", ["a\r\nSet-Cookie: b", "a\nb", "a\rb"])
def test_no_header_of_a_reply_can_start_another(value):
    reply = Reply(None, None, "GET", "HTTP/1.1", keeps_alive=True)

    with pytest.raises(ValueError, match="line break"):
        reply.start("200 OK", [("Location", value)])

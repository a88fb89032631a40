"""What every request and reply goes through: compression, caching, CORS and method override."""

import pytest

from rig.callers import Caller, http, ok
from tests.checks import refusal
from tests.http.operations import OPERATIONS, parameters

MESSAGES = "/conversations/general/messages"
ELSEWHERE = {"Origin": "https://shop.example"}


def stream(caller, **headers):
    return http.stream("GET", f"{caller.url}/v1/stream", headers=caller.headers | headers)


def listed(header):
    return set(header.lower().split(", "))


def test_a_large_reply_is_gzipped_for_a_caller_who_accepts_it(ada):
    ada.say("general", "Lunch? " * 500)

    zipped, plain, declined = (
        ada.get(MESSAGES, headers={"Accept-Encoding": it})
        for it in ("br, gzip", "identity", "gzip;q=0")
    )

    assert zipped.headers["Content-Encoding"] == "gzip"
    assert int(zipped.headers["Content-Length"]) < len(plain.content) / 4
    assert zipped.content == plain.content
    assert (plain.headers.get("Content-Encoding"), declined.headers.get("Content-Encoding")) == (
        None,
        None,
    )
    assert zipped.headers["Vary"] == plain.headers["Vary"] == "Accept-Encoding"


def test_a_small_reply_and_a_stream_are_never_gzipped(ada):
    ada.say("general", "Lunch? " * 500)

    assert "Content-Encoding" not in ada.get("/me", headers={"Accept-Encoding": "gzip"}).headers
    with stream(ada, **{"Accept-Encoding": "gzip"}) as reply:
        assert "Content-Encoding" not in reply.headers
        assert b"event: ready" in next(reply.iter_raw())


def test_no_reply_of_the_api_may_be_cached_or_sniffed_and_any_origin_may_read_it(web, ada):
    replies = [
        ada.get("/me"),
        ada.send("general", "Hi"),
        ada.post("/conversations/general/typing"),
        ada.get("/nowhere"),
        ada.delete("/me"),
        Caller(web.url, "wrong").get("/me", headers=ELSEWHERE),
    ]

    assert [reply.status_code for reply in replies] == [200, 201, 204, 404, 405, 401]
    for reply in replies:
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers["Access-Control-Allow-Origin"] == "*"
        assert "retry-after" in listed(reply.headers["Access-Control-Expose-Headers"])
        assert "Access-Control-Allow-Credentials" not in reply.headers


def test_a_feed_tells_proxies_not_to_transform_or_buffer_it(ada):
    with stream(ada) as streamed:
        for reply in (streamed, ada.get("/events")):
            assert reply.headers["Cache-Control"] == "no-store, no-transform"
            assert reply.headers["X-Accel-Buffering"] == "no"
            assert reply.headers["Access-Control-Allow-Origin"] == "*"


def test_a_preflight_allows_every_documented_method_and_header_but_no_cookie(web):
    asked = {**ELSEWHERE, "Access-Control-Request-Method": "PUT"}

    reply = http.options(f"{web.url}/v1/conversations/general/read", headers=asked)

    headers = {name.lower() for it in OPERATIONS.values() for name in parameters(it, "header")}
    headers |= {"authorization", "content-type", "x-http-method-override"}
    methods = {operation["method"].lower() for operation in OPERATIONS.values()}
    assert reply.status_code == 204
    assert reply.headers["Access-Control-Allow-Origin"] == "*"
    assert headers <= listed(reply.headers["Access-Control-Allow-Headers"])
    assert methods <= listed(reply.headers["Access-Control-Allow-Methods"])
    assert "Access-Control-Allow-Credentials" not in reply.headers


def test_pages_are_not_open_to_other_origins(web):
    for method in ("GET", "OPTIONS"):
        reply = http.request(method, f"{web.url}/", headers=ELSEWHERE)
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_a_post_stands_for_the_method_that_it_names(acme):
    def post_as(method, path, body=None):
        return ok(acme.post(path, body, headers={"X-HTTP-Method-Override": method}))

    assert post_as("PUT", "/users/di", {"name": "Di"})["name"] == "Di"
    assert post_as("patch", "/conversations/general", {"title": "New"})["title"] == "New"
    post_as("DELETE", "/conversations/general")
    assert acme.inbox() == []


def test_only_a_post_can_be_overridden(acme):
    ok(acme.get("/conversations/general", headers={"X-HTTP-Method-Override": "DELETE"}))

    assert len(acme.inbox()) == 1


@pytest.mark.parametrize("method", ["GET", "TRACE", "DELETE, PUT"])
def test_a_post_that_names_any_other_method_is_not_run(ada, method):
    reply = ada.post(MESSAGES, {"body": "Hi"}, headers={"X-HTTP-Method-Override": method})

    assert refusal(reply) == (400, "invalid_payload")
    assert ada.history("general") == []


@pytest.mark.parametrize("content_type", ["text/plain", "application/x-www-form-urlencoded", ""])
def test_a_json_body_is_read_whatever_its_content_type(acme, content_type):
    body = '\ufeff{"name": "Zoë & 100%"}\r\n'.encode()

    reply = acme.put("/users/zoe", content=body, headers={"Content-Type": content_type})

    assert ok(reply)["name"] == "Zoë & 100%"


def test_a_request_id_is_kept_if_it_is_safe_to_log_and_otherwise_made(ada):
    def id_for(given):
        return ada.get("/me", headers={"X-Request-Id": given}).headers["X-Request-Id"]

    assert id_for("from-the-router-1") == "from-the-router-1"
    assert len({id_for('"><b>bold</b>'), id_for('"><b>bold</b>'), '"><b>bold</b>'}) == 3

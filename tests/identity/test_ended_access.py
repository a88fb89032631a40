"""Access that ends while a request is under way."""

import http.client
import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import jwt
import pytest

from rig.callers import Caller, Tenant, ok
from rig.waiting import wait_for
from tests.checks import refusal


@pytest.fixture
def all_but_the_last_byte(stack):
    """Starts a request, and returns a function that finishes it and gives the status."""

    def start(caller, method, path, body):
        ok(caller.get("/conversations"))  # so that the credential is verified without a query
        content = json.dumps(body).encode()
        connection = http.client.HTTPConnection(urlsplit(caller.url).netloc)
        stack.enter_context(closing(connection))
        headers = {**caller.headers, "Content-Length": len(content)}
        connection.request(method, f"/v1{path}", content[:-1], headers)
        ok(caller.get("/conversations"))  # by its end the first has been admitted

        def finish():
            connection.send(content[-1:])
            with connection.getresponse() as reply:
                return reply.status

        return finish

    return start


@pytest.mark.parametrize(
    ("path", "body"), [("/keys", {"name": "Back door"}), ("/users/ada/tokens", {})]
)
def test_a_key_that_is_revoked_during_a_request_makes_nothing(
    acme, all_but_the_last_byte, path, body
):
    leaked = ok(acme.post("/keys", {"name": "Leaked"}))
    finish = all_but_the_last_byte(Caller(acme.url, leaked["token"]), "POST", path, body)

    ok(acme.delete(f"/keys/{leaked['id']}"))

    assert finish() == 401
    assert [key["name"] for key in acme.pages("/keys", "keys")] == ["first"]


def test_a_user_who_is_disabled_during_an_edit_changes_nothing(acme, ada, all_but_the_last_byte):
    sent = ada.say("general", "Polite")
    finish = all_but_the_last_byte(ada, "PATCH", f"/messages/{sent['id']}", {"body": "Rude"})

    ok(acme.put("/users/ada", {"disabled": True}))

    assert finish() == 401
    assert acme.history("general") == ["Polite"]


@pytest.mark.parametrize(
    "ending",
    [
        "DELETE FROM credentials WHERE tenant_id = %s",
        "UPDATE users SET disabled = true WHERE tenant_id = %s",
        "UPDATE tenants SET disabled = true WHERE id = %s",
    ],
    ids=["revoked", "user disabled", "tenant disabled"],
)
@pytest.mark.parametrize("write", ["send", "read mark", "reaction"])
def test_no_write_commits_after_the_revocation_that_it_waited_for(
    deployment, acme, ada, ending, write
):
    id_ = ada.say("general", "Hi")["id"]
    request = {
        "send": ("POST", "/conversations/general/messages", {"body": "Late"}),
        "read mark": ("PUT", "/conversations/general/read", {"messageId": id_}),
        "reaction": ("PUT", f"/messages/{id_}/reactions/👍"),
    }[write]
    head = "SELECT relay_head(%s)"
    before = deployment.sql(head, acme.id)

    with closing(deployment.connect()) as revoking, ThreadPoolExecutor(1) as pool:
        revoking.cursor().execute("SELECT relay_lock(%s)", (acme.id,))
        reply = pool.submit(ada.request, *request)
        waiting = "SELECT FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
        wait_for(lambda: deployment.sql(waiting, revoking.get_backend_pid()))
        revoking.cursor().execute(ending, (acme.id,))
        revoking.commit()

    assert refusal(reply.result()) == (401, "unauthorized")
    assert deployment.sql(head, acme.id) == before


def test_an_address_with_many_bad_credentials_gets_429_for_those_alone(deployment, stack):
    web = stack.enter_context(deployment.instance(RELAY_RATE_LIMIT="50/hour"))
    acme = Tenant(web.url, deployment.admin_key)

    def me(exp, secret=acme.signing_secret):
        token = jwt.encode({"tenant": acme.slug, "sub": "ada", "exp": time.time() + exp}, secret)
        return Caller(web.url, token).get("/me")

    statuses = [me(60, secrets.token_hex(32)).status_code for _ in range(12)]

    assert statuses == [401] * 10 + [429] * 2
    assert refusal(Caller(web.url, "relay_api_key_0").get("/me")) == (429, "rate_limited")
    assert me(60).status_code == 200
    assert refusal(me(-60)) == (401, "token_expired")

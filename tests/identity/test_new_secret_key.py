"""The steps that docs/settings.md gives for changing SECRET_KEY."""

import secrets
import time

import jwt
from standardwebhooks import Webhook

from rig.callers import Caller, Tenant, ok


def test_after_a_new_secret_key_a_tenant_renews_its_secrets_and_misses_no_event(
    own_deployment, receiver, stack
):
    def as_ada(secret):
        claims = {"tenant": acme.slug, "sub": "ada", "exp": time.time() + 600}
        return Caller(web.url, jwt.encode(claims, secret))

    web = stack.enter_context(own_deployment.instance(RELAY_WEBHOOK_ALLOW="127.0.0.1"))
    acme = Tenant(web.url, own_deployment.admin_key)
    acme.group("general", "ada")
    accepted = as_ada(acme.signing_secret).say("general", "Accepted")
    as_ada(acme.signing_secret).say("general", "Missed")

    web.kill()
    web.environment["SECRET_KEY"] = secrets.token_hex(32)
    web.start()
    rotated = ok(acme.post("/signing-secrets", {"overlapSeconds": 0}))
    webhook = ok(acme.post("/webhooks", {"url": receiver.url, "after": accepted["id"]}))

    assert as_ada(acme.signing_secret).get("/me").status_code == 401
    assert as_ada(rotated["signingSecret"]).history("general") == ["Accepted", "Missed"]
    assert receiver.bodies(through="Missed") == ["Missed"]
    Webhook(webhook["secret"]).verify(receiver.requests[0].body, receiver.requests[0].headers)

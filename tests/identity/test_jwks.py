import hmac
import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed448, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from jwt.algorithms import ECAlgorithm, OKPAlgorithm, RSAAlgorithm
from jwt.utils import base64url_encode

from rig.callers import Caller, Tenant, ok
from rig.receiver import Answer
from rig.waiting import wait_for
from tests.checks import refusal

RSA_KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
EC_KEY = ec.generate_private_key(ec.SECP256R1())
RSA_JWK = {**RSAAlgorithm.to_jwk(RSA_KEY.public_key(), as_dict=True), "kid": "one"}
EC_JWK = {**ECAlgorithm.to_jwk(EC_KEY.public_key(), as_dict=True), "kid": "two"}
# Keycloak publishes one like this beside its signing key.
ENCRYPTION_JWK = {**RSA_JWK, "kid": "enc", "use": "enc", "alg": "RSA-OAEP"}


class Provider:
    def __init__(self, receiver, tenant):
        self.receiver, self.relay = receiver, tenant.url
        issuer = f"{receiver.url}/{tenant.slug}/"
        self.settings = {"url": f"{issuer}jwks", "issuer": issuer, "audience": "chat"}
        self.publish(ENCRYPTION_JWK, RSA_JWK)

    def publish(self, *keys):
        self.receiver.answer = lambda _: Answer(body=json.dumps({"keys": keys}).encode())

    def user(self, key=RSA_KEY, algorithm="RS256", kid="one", **claims):
        usual = {"iss": self.settings["issuer"], "aud": ["chat", "userinfo"], "sub": "auth0|5f7c"}
        claims = {**usual, "exp": time.time() + 600, **claims}
        claims = {name: value for name, value in claims.items() if value is not None}
        return Caller(self.relay, jwt.encode(claims, key, algorithm, {"kid": kid}))


@pytest.fixture
def provider(acme, receiver):
    provider = Provider(receiver, acme)
    ok(acme.put("/jwks", provider.settings))
    return provider


def test_a_providers_token_works_with_no_user_sync(acme, provider):
    me = ok(provider.user(name="Zoë").get("/me"))

    assert (me["id"], me["name"], me["tenant"]) == ("auth0|5f7c", "Zoë", acme.slug)
    assert ok(acme.get("/jwks")) == provider.settings


def test_a_token_that_is_not_for_this_tenant_is_refused(provider):
    for wrong in (
        {"aud": "billing"},
        {"aud": None},
        {"iss": "another"},
        {"iss": "\0"},
        {"aud": None, "client_id": "billing"},
        {"aud": None, "client_id": ["chat"]},
        {"aud": "billing", "client_id": "chat"},
        {"sub": "operator:root"},
        {"key": OTHER_KEY},
        {"kid": "enc"},
        {"key": EC_KEY, "algorithm": "ES256"},
        {"key": None, "algorithm": "none"},
    ):
        assert refusal(provider.user(**wrong).get("/me")) == (401, "unauthorized"), wrong
    assert refusal(provider.user(exp=time.time() - 1).get("/me")) == (401, "token_expired")


def test_a_token_without_aud_is_matched_by_its_client_id(acme, provider):
    for no_audience in (None, []):
        user = provider.user(aud=no_audience, client_id="chat", token_use="access")

        assert ok(user.get("/me"))["tenant"] == acme.slug


def test_a_providers_own_tenant_claim_may_be_anything(deployment, acme, provider):
    stranger = Tenant(acme.url, deployment.admin_key)

    for own in ("Contoso Ltd", stranger.slug, "\0", "", 7, True, ["a"], {"id": 1}):
        user = provider.user(tenant=own)
        assert ok(user.get("/me"))["tenant"] == acme.slug, own
        assert ok(user.get("/me", headers={"Relay-Tenant": acme.slug}))["tenant"] == acme.slug


def test_the_claim_or_the_header_chooses_among_the_tenants_that_accept_a_token(
    deployment, acme, provider
):
    newer = Tenant(acme.url, deployment.admin_key)
    ok(newer.put("/jwks", {**provider.settings, "audience": "userinfo"}))

    by_claim = provider.user(tenant=newer.slug).get("/me")
    by_header = provider.user(tenant="contoso").get("/me", headers={"Relay-Tenant": newer.slug})

    assert ok(by_claim)["tenant"] == ok(by_header)["tenant"] == newer.slug


def test_a_key_without_alg_takes_every_algorithm_of_its_type(provider):
    key = ed448.Ed448PrivateKey.generate()
    provider.publish(RSA_JWK, {**OKPAlgorithm.to_jwk(key.public_key(), as_dict=True), "kid": "one"})

    for algorithm in ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"):
        ok(provider.user(algorithm=algorithm).get("/me"))
    ok(provider.user(key, "EdDSA").get("/me"))


def test_a_key_with_alg_takes_no_other(provider):
    provider.publish({**RSA_JWK, "alg": "PS256"})

    ok(provider.user(algorithm="PS256").get("/me"))
    assert refusal(provider.user(algorithm="RS256").get("/me")) == (401, "unauthorized")


def test_a_public_key_is_never_taken_for_a_shared_secret(acme, provider):
    public = RSA_KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    signed = provider.user("x" * 32, "HS256", tenant=acme.slug).token.rpartition(".")[0]
    signature = base64url_encode(hmac.digest(public, signed.encode(), "sha256")).decode()

    assert refusal(Caller(acme.url, f"{signed}.{signature}").get("/me")) == (401, "unauthorized")


def test_a_new_key_is_picked_up_without_flooding_the_provider(provider, receiver):
    ok(provider.user().get("/me"))
    provider.publish(RSA_JWK, EC_JWK)
    user = provider.user(EC_KEY, "ES256", "two")

    wait_for(lambda: user.get("/me").status_code == 200)

    assert len(receiver.requests) == 3  # the PUT, the first token, the new key


def test_known_keys_work_while_the_provider_is_down(provider, receiver, other_web):
    ok(provider.user().get("/me"))
    receiver.answer = lambda _: Answer(500)

    assert ok(provider.user(sub="bo").get("/me"))["id"] == "bo"
    assert refusal(provider.user().via(other_web.url).get("/me")) == (503, "unavailable")


def test_removing_the_provider_ends_its_feeds_and_setting_it_again_does_not(
    acme, ada, provider, other_web
):
    bo = provider.user(sub="bo").via(other_web.url)
    with bo.feed() as feed:
        ok(acme.put("/jwks", provider.settings))
        ada.say("general", "Still here?")
        assert feed.next("message:new")["body"] == "Still here?"

        ok(acme.delete("/jwks"))

        assert feed.wait_until_ended(5) == "revoked"
    assert refusal(bo.get("/me")) == (401, "unauthorized")
    assert refusal(acme.get("/jwks")) == (404, "not_found")


def test_another_tenant_cannot_draw_a_providers_users_away(deployment, acme, admin, provider):
    other = Tenant(acme.url, deployment.admin_key)

    assert refusal(other.put("/jwks", provider.settings)) == (400, "invalid_payload")
    ok(other.put("/jwks", {**provider.settings, "audience": "userinfo"}))
    ok(acme.put("/jwks", {**provider.settings, "url": provider.settings["url"] + "?v=2"}))
    assert ok(provider.user().get("/me"))["tenant"] == acme.slug

    ok(admin.delete(f"/tenants/{acme.slug}"))
    assert other.put("/jwks", provider.settings).status_code == 200


def test_an_older_tenant_cannot_draw_them_away_by_changing_its_settings(deployment, acme, receiver):
    older, provider = Tenant(acme.url, deployment.admin_key), Provider(receiver, acme)
    ok(older.put("/jwks", {**provider.settings, "audience": "its own"}))
    ok(acme.put("/jwks", provider.settings))

    ok(older.put("/jwks", {**provider.settings, "audience": "userinfo"}))

    assert ok(provider.user().get("/me"))["tenant"] == acme.slug


def test_keys_of_different_types_may_share_an_id(provider):
    provider.publish({**EC_JWK, "kid": "one"}, RSA_JWK)

    ok(provider.user().get("/me"))
    ok(provider.user(EC_KEY, "ES256").get("/me"))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(302, {"Location": "/elsewhere"}), "302"),
        (Answer(body=b"<html>"), "not a JWKS"),
        (Answer(body=b'{"keys": [{"kty": "oct", "k": "c2VjcmV0"}, {"kty": "RSA"}]}'), "no public"),
        (Answer(body=b'{"keys": [%b]}' % ECAlgorithm.to_jwk(EC_KEY).encode()), "no public"),
    ],
)
def test_a_url_without_keys_is_refused_with_the_cause(acme, receiver, answer, cause):
    receiver.answer = lambda _: answer

    response = acme.put("/jwks", {"url": receiver.url, "issuer": "i", "audience": "a"})

    assert refusal(response) == (400, "invalid_payload")
    assert cause in response.json()["detail"]
    assert len(receiver.requests) == 1

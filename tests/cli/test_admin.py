import json
import secrets

import pytest

from rig.callers import Caller, http, ok


def test_a_tenant_is_created_and_deleted(deployment, web):
    slug = secrets.token_hex(6)

    created = json.loads(deployment.run("tenant", "create", slug).stdout)
    backend = Caller(web.url, created["apiKey"])
    ok(backend.post("/conversations", {"slug": "general", "memberIds": ["ada"]}))
    deployment.flood(created["tenant"]["id"], "general", "ada", 2500)
    again = deployment.run("tenant", "create", slug, check=False)
    unconfirmed = deployment.run("tenant", "delete", slug, check=False)
    deployment.run("tenant", "delete", slug, "--yes")

    assert set(created) == {"tenant", "apiKey", "signingSecret"}
    assert (again.returncode, unconfirmed.returncode) == (1, 1)
    assert "Another tenant has the slug" in again.stderr
    assert deployment.sql("SELECT 1 FROM tenants WHERE id = %s", created["tenant"]["id"]) == []


def test_an_operator_is_created_listed_and_revoked(deployment, web):
    name = secrets.token_hex(6)

    created = json.loads(deployment.run("operator", "create", name).stdout)
    listed = map(json.loads, deployment.run("operator", "list").stdout.splitlines())
    with Caller(web.url, created["token"]).feed() as feed:
        deployment.run("operator", "revoke", name)

        assert feed.wait_until_ended() == "revoked"
    assert created["operator"] in listed


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "SECRET_KEY"])
def test_the_server_refuses_to_boot_without_a_setting_and_names_it(deployment, name):
    refused = deployment.run("serve", check=False, **{name: ""})

    assert refused.returncode == 1
    assert f"{name} is not set" in refused.stderr
    assert "Traceback" not in refused.stderr


def test_a_setting_that_makes_no_sense_is_named(deployment):
    assert "WEB_CONCURRENCY" in deployment.run("serve", check=False, WEB_CONCURRENCY="two").stderr


def test_a_server_is_not_ready_until_its_database_is_migrated(deployment):
    url = deployment.postgres.create_database(f"empty_{secrets.token_hex(4)}")
    settings = {"DATABASE_URL": url.replace("postgresql://", "postgres://"), "RELAY_ADMIN_KEY": ""}

    with deployment.instance(**settings) as web:
        assert "relay migrate" in http.get(f"{web.url}/readyz").json()["detail"]
        assert "relay migrate" in deployment.run("tenant", "list", check=False, **settings).stderr
        deployment.run("migrate", **settings)

        assert http.get(f"{web.url}/readyz").status_code == 200
        assert Caller(web.url, deployment.admin_key).get("/tenants").status_code == 401


def test_migrating_is_repeatable_and_survives_a_rollback(own_deployment):
    own_deployment.run("migrate")
    own_deployment.sql("UPDATE relay_schema_version SET version_num = 'from the future'")

    assert "newer" in own_deployment.run("migrate").stderr

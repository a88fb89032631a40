from contextlib import closing
from copy import copy
from functools import partial
from types import SimpleNamespace

import pytest

from app.models.schema import migrate
from rig.callers import Tenant, ok
from rig.waiting import wait_for
from tests.chat.files.uploading import UPLOADS, hold, share, upload, upload_head
from tests.checks import at_once, refusal
from tests.http.wire import Wire

USER_QUOTA, TENANT_QUOTA, LEAST = 2**30, 10 * 2**30, 4096
OVER = (413, "quota_exceeded")
FILE = bytes(100_000)


@pytest.fixture
def leave_ada(deployment, acme):
    """Fills her quota but for so many bytes."""
    return lambda room: hold(deployment, acme, "ada", USER_QUOTA - room)


def usage(deployment, tenant):
    rows = deployment.sql("SELECT bytes FROM storage_usage WHERE tenant_id = %s", tenant.id)
    return sorted(size for (size,) in rows)


def test_a_user_can_fill_their_quota_to_the_byte_and_it_limits_nobody_else(leave_ada, ada, bo):
    leave_ada(len(FILE))

    refused = upload(ada, iter([FILE + b"!"]))
    assert refusal(refused) == OVER
    assert "RELAY_MAX_USER_STORAGE_MB" in refused.json()["detail"]
    assert ada.post(UPLOADS, files={"file": ("a", FILE)}).status_code == 201
    assert refusal(upload(ada, b"")) == OVER
    assert upload(bo, FILE).status_code == 201


def test_racing_uploads_fill_a_tenant_s_quota_exactly(deployment, web, acme, ada, bo, cy):
    hold(deployment, acme, "cy", TENANT_QUOTA - 5 * len(FILE))

    replies = at_once(*(partial(upload, caller, FILE) for caller in (ada, bo) * 8))

    refused = [reply for reply in replies if reply.status_code != 201]
    assert [refusal(reply) for reply in refused] == [OVER] * 11
    assert "RELAY_MAX_TENANT_STORAGE_MB" in refused[0].json()["detail"]
    other = Tenant(web.url, deployment.admin_key)
    other.group("general", "ada")
    assert upload(other.user("ada"), FILE).status_code == 201


def test_a_file_that_cannot_fit_is_refused_before_it_is_sent(leave_ada, web, ada, cy):
    leave_ada(len(FILE))
    form = b"Content-Type: multipart/form-data; boundary=b"

    for headers in ([b"Content-Length: 100001"], [b"Content-Length: 200000", form]):
        with Wire(web) as wire:
            wire.send(upload_head(ada, b"Idempotency-Key: new", *headers, to="@cy"))
            assert refusal(wire.reply()) == OVER
    assert refusal(upload(ada, iter([FILE * 2]), to="@cy")) == OVER
    assert cy.inbox() == []


def test_empty_files_are_not_free(leave_ada, ada):
    leave_ada(3 * LEAST)

    assert [upload(ada, b"").status_code for _ in range(4)] == [201, 201, 201, 413]


def test_deleting_a_message_or_a_conversation_makes_room_at_once(leave_ada, acme, ada):
    leave_ada(len(FILE))
    acme.group("other", "ada")

    message = share(ada, FILE)
    assert refusal(upload(ada, FILE)) == OVER
    ok(ada.delete(f"/messages/{message['id']}"))
    share(ada, FILE, to="other")
    ok(acme.delete("/conversations/other"))
    assert upload(ada, FILE).status_code == 201


def test_a_retry_is_never_refused_for_its_own_bytes(leave_ada, other_web, ada):
    leave_ada(len(FILE))
    callers = (ada, ada.via(other_web.url)) * 4

    replies = at_once(*(partial(upload, caller, FILE, key="k") for caller in callers))

    assert sorted(reply.status_code for reply in replies) == [200] * 7 + [201]
    assert upload(ada, FILE, key="k").status_code == 200
    assert refusal(upload(ada, FILE, key="another")) == OVER


def test_a_retry_takes_the_place_of_a_try_whose_process_died(leave_ada, deployment, acme, ada):
    leave_ada(len(FILE) + LEAST)
    query = "SELECT id::text FROM users WHERE tenant_id = %s AND external_id = 'ada'"
    ((ada_id,),) = deployment.sql(query, acme.id)
    hold(deployment, acme, "ada", len(FILE), is_stored=False, upload_key=f"{ada_id} k")

    assert refusal(upload(ada, FILE, key="another")) == OVER
    assert upload(ada, FILE, key="k").status_code == 201
    assert upload(ada, b"").status_code == 201


def test_a_file_that_storage_refused_does_not_count(deployment, acme, ada):
    folder = deployment.directory / "storage" / "tenants" / acme.id
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.touch()

    assert upload(ada, FILE).status_code == 503
    folder.unlink()
    assert usage(deployment, acme) == []


def test_the_count_is_a_row_for_each_holder_and_goes_with_the_last_file(deployment, acme, ada, bo):
    hold(deployment, acme, "ada", 1, count=2000)
    for caller in (ada, bo, bo):
        share(caller, FILE)
    hers = 2000 * LEAST + len(FILE)
    assert usage(deployment, acme) == [2 * len(FILE), hers, hers + 2 * len(FILE)]

    ok(acme.delete("/conversations/general"))

    wait_for(lambda: usage(deployment, acme) == [])


def test_changes_that_overlap_do_not_wait_for_each_other_and_add_up(deployment, acme, ada):
    hold(deployment, acme, "ada", len(FILE))
    with closing(deployment.connect()) as sweeper, sweeper.cursor() as cursor:
        cursor.execute("UPDATE attachments SET is_discarded = true WHERE tenant_id = %s", [acme.id])
        assert upload(ada, FILE * 2).status_code == 201
        sweeper.commit()

    ok(upload(ada, b""))
    assert usage(deployment, acme) == [2 * len(FILE) + LEAST] * 2


def test_files_from_before_quotas_count(deployment):
    old = copy(deployment)
    old.database_url = deployment.postgres.create_database("relay_before_quotas")
    migrate(old.database_url, "0006")
    id_ = "01900000-0000-7000-8000-000000000000"
    old.sql("INSERT INTO tenants (id, slug) VALUES (%s, 'acme')", id_)
    old.sql("INSERT INTO users VALUES (%s, gen_random_uuid(), 'ada')", id_)
    acme = SimpleNamespace(id=id_, general=id_)
    hold(old, acme, "ada", len(FILE), count=2)
    hold(old, acme, "ada", 0)
    hold(old, acme, "ada", len(FILE), is_discarded=True)

    migrate(old.database_url)

    assert usage(old, acme) == [2 * len(FILE) + LEAST] * 2

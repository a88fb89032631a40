"""Whatever is archived or exported comes back, however large the product lets it be."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from rig.callers import ok
from rig.waiting import wait_for
from tests.chat.files.uploading import upload
from tests.lifecycle.scenes import (
    acting_as,
    expire_leases,
    imported,
    on_a_folder,
    post,
    seen_by,
    wait_until_scrubbed,
)

pytestmark = on_a_folder

EMOJI = [chr(0x1F600 + n) for n in range(30)]
# With ids this long, these are enough for a line of 5 MB and for several commits. Set it to 10000
# for a group of the largest size.
REACTORS = int(os.environ.get("RELAY_TEST_REACTORS", "170"))


def crowd_around(storage, message, reactors, id_length):
    storage.deployment.sql(
        """
        SET session_replication_role = replica;  -- so that no foreign key is checked
        WITH crowd AS (
            INSERT INTO users (tenant_id, id, external_id)
            SELECT %s, gen_random_uuid(), rpad(n::text, %s, '🦉') FROM generate_series(1, %s) AS n
            RETURNING tenant_id, id)
        INSERT INTO reactions SELECT tenant_id, %s, id, unnest(%s) FROM crowd;
        UPDATE messages m SET reactions = relay_reaction_counts(m) WHERE tenant_id = %s AND id = %s
        """,
        *(storage.acme.id, id_length, reactors, message["id"], EMOJI),
        *(storage.acme.id, message["id"]),
    )


def reaction_rows(storage, tenant_id):
    counting = "SELECT count(*) FROM reactions WHERE tenant_id = %s"
    return storage.deployment.sql(counting, tenant_id)[0][0]


def test_the_largest_message_comes_back_from_the_archive_and_from_an_export(
    storage, relay, tmp_path
):
    acme, ada = storage.acme, storage.acme.user("ada")
    metadata = {"note": "x" * (4096 - len('{"note":""}'))}
    files = [ok(upload(ada, name="é" * 255))["id"] for _ in range(10)]
    body = "@bo " + "🦉" * 3996
    message = post(ada, body=body, clientId="k" * 255, metadata=metadata, attachmentIds=files)
    crowd_around(storage, message, REACTORS, id_length=255)
    before = seen_by(acme.user("bo"))

    assert relay("archive", acme.slug, "--older-than", 0).result()["messages"] == 1
    relay("export", acme.slug, tmp_path / "acme.zip").result()
    copy = relay("import", tmp_path / "acme.zip", "--slug", f"{acme.slug}-2").result()
    relay("restore", acme.slug).result()

    assert seen_by(acme.user("bo")) == seen_by(acting_as(imported(storage, copy), "bo")) == before
    for tenant_id in (acme.id, copy["tenant"]["id"]):
        assert reaction_rows(storage, tenant_id) == REACTORS * len(EMOJI)


@pytest.mark.parametrize("step", [3, 5])
def test_a_restore_that_is_killed_among_the_reactions_loses_none(storage, relay, step):
    """The first step takes the lease, two set the reactions aside, and the fourth restores it."""
    acme, ada = storage.acme, storage.acme.user("ada")
    crowd_around(storage, ada.say("general", "Popular"), 100, id_length=4)
    before = ada.messages("general")
    relay("archive", acme.slug, "--older-than", 0).result()
    doomed = relay("restore", acme.slug, freeze_at=step)
    assert doomed.freezes()
    doomed.kill()
    assert reaction_rows(storage, acme.id) == {3: 0, 5: 2500}[step]
    expire_leases(storage)

    relay("restore", acme.slug).result()

    assert (ada.messages("general"), reaction_rows(storage, acme.id)) == (before, 3000)


@pytest.mark.parametrize("path", ["/users/ada", "/conversations/general"])
def test_more_reactions_than_a_batch_are_counted_again_and_deleted(storage, path):
    acme, ada, reactors = storage.acme, storage.acme.user("ada"), max(REACTORS, 700)
    popular = ada.say("general", "Popular")
    crowd_around(storage, popular, reactors, id_length=6)
    for emoji in (EMOJI[0], "👍"):
        ok(acme.user("bo").put(f"/messages/{popular['id']}/reactions/{emoji}"))

    ok(acme.delete("/users/bo"))

    wait_until_scrubbed(storage)
    assert ada.messages("general")[0]["reactions"] == dict.fromkeys(EMOJI, reactors)
    assert reaction_rows(storage, acme.id) == reactors * len(EMOJI)

    ok(acme.delete(path))

    with_text = "SELECT FROM messages WHERE tenant_id = %s AND body IS NOT NULL"
    wait_for(lambda: not storage.deployment.sql(with_text, acme.id), seconds=60)
    assert reaction_rows(storage, acme.id) == 0


def test_a_popular_message_is_deleted_without_waiting_for_its_reactions(storage):
    acme, ada = storage.acme, storage.acme.user("ada")
    popular = ada.say("general", "Popular")
    crowd_around(storage, popular, max(REACTORS, 700), id_length=6)
    ok(acme.user("bo").put(f"/messages/{popular['id']}/reactions/👍"))

    with closing(storage.deployment.connect()) as holder, ThreadPoolExecutor(1) as pool:
        holding = "SELECT FROM reactions WHERE tenant_id = %s AND emoji = '👍' FOR UPDATE"
        holder.cursor().execute(holding, [acme.id])
        deleting = pool.submit(ada.delete, f"/messages/{popular['id']}")
        wait_for(lambda: ada.history("general") == [None])
        holder.rollback()

    assert "reactions" not in ok(deleting.result())
    pending = "SELECT FROM reaction_purges WHERE tenant_id = %s"
    wait_for(lambda: not storage.deployment.sql(pending, acme.id), seconds=60)
    assert reaction_rows(storage, acme.id) == 0

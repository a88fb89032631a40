import itertools
import uuid

import pytest

from rig.callers import ok
from rig.waiting import wait_for
from tests.lifecycle.scenes import (
    age,
    archived,
    everything_kept,
    expire_leases,
    found,
    furnish,
    on_a_folder,
    post,
    seen_by,
    stall_a_webhook,
)


@pytest.fixture
def acme(storage):
    return storage.acme


@pytest.fixture
def archive_all(relay, acme):
    return lambda **options: relay("archive", acme.slug, "--older-than", 0, **options)


def archived_until(caller):
    return ok(caller.get("/conversations/general/messages"))["archivedUntil"]


def test_old_messages_go_to_the_archive_and_come_back_the_same(storage, relay, acme):
    ada, bo = furnish(acme)
    age(storage, 91)
    newest_old = ada.messages("general")[-1]
    ada.say("general", "Recent")
    before = seen_by(bo)
    assert archived_until(ada) is None

    archiving = relay("archive", acme.slug)

    assert archiving.result()["messages"] == len(archived(storage)) == 9
    assert "events: " in archiving.stderr
    assert (ada.history("general"), found(ada, "lunch")) == (["Recent"], [])
    assert archived_until(ada) == newest_old["createdAt"]

    cursor = bo.cursor()
    assert relay("restore", acme.slug).result() == {"messages": 9}

    assert seen_by(bo) == before
    assert (archived(storage), archived_until(ada), bo.cursor()) == ([], None, cursor)
    assert wait_for(lambda: found(ada, "lunch")) == ["Lunch, @bo?"]


@on_a_folder
def test_a_cursor_from_before_the_archive_has_expired(storage, archive_all, ada):
    first, last = (ada.say("general", body)["id"] for body in ("One", "Two"))
    with ada.feed() as live:
        archive_all().result()
        ada.say("general", "Three")
        assert live.through("Three") == ["Three"]

    assert ada.get(f"/events?after={first}").json()["code"] == "cursor_expired"
    with ada.feed(after=last) as resumed:
        assert resumed.through("Three") == ["Three"]


@on_a_folder
def test_a_dry_run_counts_what_a_run_then_does(storage, relay, acme, archive_all):
    ada, _ = furnish(acme)
    before, cursor = seen_by(ada), ada.messages("general")[0]["id"]

    counted = relay("archive", acme.slug, "--older-than", 0, "--dry-run").result()

    assert (seen_by(ada), archived(storage)) == (before, [])
    ok(ada.get(f"/events?wait=0&after={cursor}"))
    assert archive_all().result() == counted
    assert archive_all().result() == {"messages": 0, "events": 0}
    assert relay("restore", acme.slug, "--dry-run").result() == {"messages": 9}
    assert len(archived(storage)) == 9


@pytest.mark.parametrize("command", ["archive", "restore"])
def test_a_run_that_is_killed_at_any_step_loses_nothing(storage, relay, acme, archive_all, command):
    ada = acme.user("ada")
    for step in itertools.count(1):
        ada.say("general", f"Before step {step}")
        before = ada.messages("general")
        if command == "restore":
            archive_all().result()
            doomed = relay("restore", acme.slug, freeze_at=step)
        else:
            doomed = archive_all(freeze_at=step)
        if not doomed.freezes():
            break
        doomed.kill()
        expire_leases(storage)

        if command == "archive":
            archive_all().result()
            assert ada.history("general") == []
            assert [line["id"] for line in archived(storage)] == [each["id"] for each in before]
        relay("restore", acme.slug).result()
        assert (ada.messages("general"), storage.files()) == (before, {})
    assert step > 4


@on_a_folder
def test_many_files_of_messages_come_back_with_threads_that_span_them(
    storage, relay, acme, ada, archive_all
):
    root = ada.say("general", "Root")["id"]
    storage.deployment.flood(acme.id, "general", "bo", 1100)
    post(ada, body="Reply", replyTo=root)
    before = ada.messages("general")

    assert archive_all().result()["messages"] == 1102
    assert len(storage.files()) == 2
    relay("restore", acme.slug).result()

    assert ada.messages("general") == before
    assert before[0]["replyCount"] == 1


def test_a_message_that_changes_during_a_run_stays_as_it_became(storage, relay, acme, archive_all):
    ada = acme.user("ada")
    edited, deleted, liked, _ = (
        ada.say("general", body)["id"] for body in ("Old", "Secret", "Liked", "Still")
    )
    archiving = archive_all(freeze_at="after put")
    assert archiving.freezes()

    ok(ada.patch(f"/messages/{edited}", {"body": "New"}))
    ok(ada.delete(f"/messages/{deleted}"))
    ok(ada.put(f"/messages/{liked}/reactions/👍"))
    ada.say("general", "Meanwhile")

    assert archiving.result()["messages"] == 1
    assert [line["body"] for line in archived(storage)] == ["Still"]
    assert ada.history("general") == ["New", None, "Liked", "Meanwhile"]


@on_a_folder
def test_an_old_message_waits_for_the_event_of_a_recent_edit(storage, relay, acme, ada):
    edited = ada.say("general", "Old")["id"]
    cursor = ada.say("general", "Other")["id"]
    age(storage, 91)
    ok(ada.patch(f"/messages/{edited}", {"body": "New"}))

    assert relay("archive", acme.slug).result()["messages"] == 1
    with ada.feed(after=cursor) as feed:
        assert feed.next("message:updated")["body"] == "New"


@on_a_folder
def test_an_old_message_waits_for_the_event_of_new_metadata(storage, relay, acme, ada):
    relabelled = ada.say("general", "Old")["id"]
    cursor = ada.say("general", "Other")["id"]
    age(storage, 91)
    ok(ada.patch(f"/messages/{relabelled}", {"metadata": {"paid": True}}))

    assert relay("archive", acme.slug, "--dry-run").result()["messages"] == 1
    assert relay("archive", acme.slug).result()["messages"] == 1
    with ada.feed(after=cursor) as feed:
        assert feed.next("message:updated")["metadata"] == {"paid": True}


@on_a_folder
def test_a_message_stays_while_a_webhook_is_owed_its_edit(storage, ada, archive_all):
    edited = ada.say("general", "Old")["id"]
    stall_a_webhook(storage, after=ada.say("general", "Delivered")["id"])
    ok(ada.patch(f"/messages/{edited}", {"body": "New"}))

    assert archive_all().result()["messages"] == 1
    assert ada.history("general") == ["New"]


@on_a_folder
def test_nothing_is_deleted_when_storage_gives_back_other_bytes(storage, ada, archive_all):
    ada.say("general", "Precious")
    archiving = archive_all(freeze_at="after put")
    assert archiving.freezes()
    (key,) = storage.files()
    with storage.store.writing(storage.prefix + key) as file:
        file.write(b"Rot")

    assert "is not as Relay wrote it" in archiving.refusal()
    assert ada.history("general") == ["Precious"]


@on_a_folder
def test_a_key_that_was_used_again_stays_with_its_newest_message(
    storage, relay, acme, ada, archive_all
):
    for body in ("First", "Second"):
        ok(ada.send("general", body, key="k"))
        archive_all().result()
    third = ok(ada.send("general", "Third", key="k"))

    relay("restore", acme.slug).result()

    assert ada.history("general") == ["First", "Second", "Third"]
    assert ok(ada.send("general", "Third", key="k")) == third


@on_a_folder
def test_a_sender_who_took_the_spare_key_cannot_block_a_restore(relay, acme, ada, archive_all):
    first = ok(ada.send("general", "First", key="k"))["id"]
    archive_all().result()
    ok(ada.send("general", "Second", key="k"))
    third = ok(ada.send("general", "Third", key=f"restored:{first}"))

    relay("restore", acme.slug).result()

    assert ada.history("general") == ["First", "Second", "Third"]
    assert ok(ada.send("general", "Third", key=f"restored:{first}")) == third


def test_a_deleted_conversation_leaves_the_archive_too(storage, relay, acme, archive_all):
    ada, secret = acme.user("ada"), uuid.uuid4().hex
    acme.group("doomed", "ada")
    ada.say("doomed", secret)
    ada.say("general", "Kept")
    archive_all().result()
    assert secret in everything_kept(storage)

    ok(acme.delete("/conversations/doomed"))

    wait_for(lambda: [line["body"] for line in archived(storage)] == ["Kept"])
    assert secret not in everything_kept(storage)


@on_a_folder
def test_restore_leaves_out_what_is_deleted_or_erased_while_it_runs(
    storage, relay, acme, archive_all
):
    ada, bo = acme.user("ada"), acme.user("bo")
    acme.group("doomed", "ada")
    ada.say("doomed", "Deleted")
    bo.say("general", "Erased")
    ok(bo.put(f"/messages/{ada.say('general', 'Kept')['id']}/reactions/👍"))
    archive_all().result()
    restoring = relay("restore", acme.slug, freeze_at="after commit")
    assert restoring.freezes()

    ok(acme.delete("/conversations/doomed"))
    ok(acme.delete("/users/bo"))

    assert restoring.result() == {"messages": 1}
    assert [(each["body"], each.get("reactions")) for each in ada.messages("general")] == [
        ("Kept", None)
    ]


@on_a_folder
def test_what_a_webhook_is_owed_stays_and_a_disabled_one_is_told_what_it_missed(
    storage, acme, ada, archive_all
):
    delivered = ada.say("general", "Delivered")["id"]
    ada.say("general", "Owed")
    webhook = stall_a_webhook(storage, after=delivered)

    held = archive_all()
    held.result()
    assert ada.history("general") == ["Owed"]
    assert "because a webhook" in held.stderr

    storage.deployment.sql("UPDATE webhooks SET disabled = true WHERE id = %s", webhook)
    archive_all().result()
    assert ada.history("general") == []
    assert "expired while it was disabled" in str(ok(acme.get(f"/webhooks/{webhook}")))


@on_a_folder
def test_a_message_that_may_yet_be_reported_unread_stays(storage, acme, ada, archive_all):
    checked = ada.say("general", "Checked")["id"]
    ada.say("general", "Unchecked")
    storage.deployment.sql("INSERT INTO unread_scans VALUES (%s, %s)", acme.id, checked)

    archive_all().result()

    assert ada.history("general") == ["Unchecked"]


@on_a_folder
def test_long_work_on_one_tenant_takes_turns(storage, relay, acme, ada, archive_all):
    ada.say("general", "One")
    archiving = archive_all(freeze_at="after put")
    assert archiving.freezes()
    storage.deployment.sql(
        "UPDATE leases SET expires_at = 'infinity' WHERE tenant_id = %s", acme.id
    )

    others = [relay("restore", acme.slug), relay("export", acme.slug, storage.location("a.zip"))]
    wait_for(lambda: all("Waiting for the tenant's archive" in other.stderr for other in others))

    assert [run.result()["messages"] for run in (archiving, *others)] == [1, 1, 1]


@on_a_folder
def test_a_run_that_froze_and_lost_its_turn_changes_nothing_more(storage, ada, archive_all):
    ada.say("general", "Once")
    frozen = archive_all(freeze_at="before put")
    assert frozen.freezes()
    expire_leases(storage)
    archive_all().result()

    assert "took over" in frozen.refusal()
    assert [line["body"] for line in archived(storage)] == ["Once"]


@on_a_folder
def test_archiving_without_storage_says_so_and_expires_no_cursor(storage, ada, archive_all):
    cursor = ada.cursor()
    ada.say("general", "Kept")

    assert "RELAY_STORAGE_URL is not set" in archive_all(RELAY_STORAGE_URL="").refusal()
    ok(ada.get(f"/events?after={cursor}"))

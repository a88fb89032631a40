import uuid

from benchmarks.rig.callers import ok
from benchmarks.rig.waiting import wait_for
from tests.data.scenes import age, archived, everything_kept, on_a_folder, stall_a_webhook
from tests.files.uploading import share


def schedule(storage, **settings):
    """Returns once it has run."""
    acme = storage.acme
    assert ok(acme.patch(f"/tenants/{acme.slug}", settings)).items() >= settings.items()
    has_run = "SELECT FROM tenants WHERE id = %s AND retained_at IS NOT NULL"
    wait_for(lambda: storage.deployment.sql(has_run, acme.id), seconds=30)


@on_a_folder
def test_a_schedule_archives_only_the_tenant_that_asks_for_it(storage, acme, ada):
    other = storage.acme.user("ada")
    other.say("general", "Old")
    ada.say("general", "Ancient")
    age(storage, 31)
    for table in ("events", "messages"):
        storage.deployment.sql(
            f"UPDATE {table} SET created_at = '2001-01-01' WHERE tenant_id = %s", acme.id
        )
    other.say("general", "New")

    schedule(storage, archiveAfterDays=30)

    assert other.history("general") == ["New"]
    assert [line["body"] for line in archived(storage)] == ["Old"]
    assert ada.history("general") == ["Ancient"]
    settings = ok(acme.get(f"/tenants/{acme.slug}"))
    assert (settings["archiveAfterDays"], settings["deleteAfterDays"]) == (None, None)


def test_a_schedule_deletes_old_messages_and_their_files_wherever_they_are(storage, relay):
    acme, ada, secret = storage.acme, storage.acme.user("ada"), uuid.uuid4().hex
    ada.say("general", f"Archived {secret}")
    share(ada, secret.encode())
    age(storage, 100)
    ada.say("general", "Archived and younger")
    age(storage, 100)
    relay("archive", acme.slug).result()

    schedule(storage, deleteAfterDays=150)

    wait_for(lambda: len(storage.files()) == 1)
    assert [line["body"] for line in archived(storage)] == ["Archived and younger"]

    ada.say("general", f"In the table {secret}")
    share(ada, secret.encode())
    age(storage, 31)
    ada.say("general", "New")

    schedule(storage, deleteAfterDays=30)

    wait_for(lambda: not storage.files())
    page = ok(ada.get("/conversations/general/messages"))
    assert ([each["body"] for each in page["messages"]], page["archivedUntil"]) == (["New"], None)
    assert secret not in everything_kept(storage)


@on_a_folder
def test_a_schedule_keeps_a_tombstone_until_a_webhook_has_heard_of_it(storage):
    ada = storage.acme.user("ada")
    deleted = ada.say("general", "Regretted")["id"]
    stall_a_webhook(storage, after=ada.say("general", "Delivered")["id"])
    ok(ada.delete(f"/messages/{deleted}"))
    age(storage, 31)

    schedule(storage, deleteAfterDays=30)

    assert [each["id"] for each in ada.messages("general")] == [deleted]

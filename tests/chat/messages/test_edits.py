from functools import partial

import pytest

from rig.callers import ok
from tests.checks import at_once, refusal

MESSAGES = "/conversations/general/messages"


def path(message):
    return f"/messages/{message['id']}"


def stored_text(deployment, tenant):
    """Every row that the tenant owns, in every table."""
    tables = deployment.sql(
        "SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant_id'"
    )
    statement = "SELECT t::text FROM {} t WHERE tenant_id = %s"
    return str([deployment.sql(statement.format(table), tenant.id) for (table,) in tables])


def test_an_edit_and_a_delete_reach_the_other_members(ada, bo, listen):
    sent, after = ada.say("general", "Lunch?"), ada.say("general", "Anyone?")
    feed = listen(bo)

    edited = ok(ada.patch(path(sent), {"body": "Dinner?"}))
    assert edited == {**sent, "body": "Dinner?", "editedAt": edited["editedAt"]}
    assert edited["editedAt"] > sent["createdAt"]
    assert feed.next("message:updated") == edited
    assert bo.messages("general") == [edited, after]

    tombstone = ok(ada.delete(path(sent)))
    assert tombstone == {**sent, "body": None, "deletedAt": tombstone["deletedAt"]}
    assert tombstone["deletedAt"] > edited["editedAt"]
    assert feed.next("message:deleted") == tombstone
    assert bo.messages("general") == [tombstone, after]


@pytest.mark.parametrize(
    ("method", "change"), [("PATCH", {"body": "Oops", "metadata": None}), ("DELETE", None)]
)
def test_old_text_is_gone_from_the_database_replay_and_the_inbox(
    deployment, acme, ada, bo, listen, method, change
):
    readers = [bo, bo.via(ada.url)]
    live, start = [listen(reader) for reader in readers], bo.cursor()
    sent = ok(ada.post(MESSAGES, {"body": "hunter2", "metadata": {"also": "hunter2"}}))
    assert [feed.next("message:new") for feed in live] == [sent, sent]  # so both hubs hold it
    assert "hunter2" in stored_text(deployment, acme)

    now = ok(ada.request(method, path(sent), change))
    type_ = "message:updated" if change else "message:deleted"
    assert [feed.next(type_) for feed in live] == [now, now]

    assert "hunter2" not in stored_text(deployment, acme)
    assert [listen(each, after=start).next("message:new") for each in readers] == [now, now]
    assert bo.inbox()[0]["lastMessage"] == acme.inbox()[0]["lastMessage"] == now


def test_a_hub_that_hears_of_an_edit_only_from_postgres_drops_the_old_text(
    deployment, acme, ada, bo, listen
):
    live, start = listen(bo), bo.cursor()
    sent = ada.say("general", "hunter2")
    live.next("message:new")

    deployment.sql(
        "WITH edited AS (UPDATE messages SET body = 'Oops' WHERE id = %s RETURNING *)"
        " INSERT INTO events (tenant_id, id, type, conversation_id, to_members, message_id)"
        " SELECT tenant_id, relay_next_id(id, id), 'message:updated', conversation_id, true, id"
        " FROM edited",
        sent["id"],
    )
    live.next("message:updated")

    assert listen(bo, after=start).next("message:new")["body"] == "Oops"


def test_a_late_retry_gets_the_message_as_it_is_now(ada, bo):
    sent = ok(ada.send("general", "Lunch?", key="k1"))

    edited = ok(ada.patch(path(sent), {"body": "Dinner?"}))
    retry = ada.send("general", "Lunch?", key="k1")
    assert (retry.status_code, retry.json()) == (200, edited)
    assert refusal(ada.send("general", "Dinner?", key="k1")) == (422, "idempotency_conflict")

    tombstone = ok(ada.delete(path(sent)))
    retry = ada.send("general", "Lunch?", key="k1")
    assert (retry.status_code, retry.json()) == (200, tombstone)
    assert bo.messages("general") == [tombstone]


def test_a_retry_shows_a_former_member_nothing_that_came_later(acme, ada, bo):
    sent = ok(bo.send("general", "Bye", key="k1"))
    ok(acme.delete("/conversations/general/members/bo"))
    ok(ada.put(f"{path(sent)}/reactions/🎉"))
    ok(ada.post(MESSAGES, {"body": "At last", "replyTo": sent["id"]}))

    assert refusal(bo.patch(path(sent), {"body": "Hi"})) == (403, "not_joined")
    assert ok(bo.send("general", "Bye", key="k1")) == sent


def test_the_sender_the_owner_and_the_api_key_may_delete(acme, ada, bo):
    for caller in (bo, ada, acme):
        ok(caller.delete(path(bo.say("general", "Spam"))))

    assert ada.history("general") == [None] * 3


def test_unread_counts_fall_with_a_delete_and_not_with_an_edit(ada, bo):
    first, second = ada.say("general", "One"), ada.say("general", "Two")

    ok(ada.patch(path(first), {"body": "Uno"}))
    ok(ada.delete(path(second)))

    assert bo.inbox()[0]["unreadCount"] == ok(bo.get("/me"))["unreadCount"] == 1


def test_an_edit_that_changes_nothing_is_not_logged(ada):
    sent = ada.say("general", "Lunch?")

    assert ok(ada.patch(path(sent), {"body": "Lunch?"})) == sent
    assert ada.cursor() == sent["id"]


def test_an_edit_that_races_a_delete_never_outlives_it(ada, bo):
    sent = ada.say("general", "Lunch?")
    edits = [partial(ada.via(bo.url).patch, path(sent), {"body": f"Take {n}"}) for n in range(6)]

    replies = at_once(*edits, partial(ada.delete, path(sent)))

    assert {reply.status_code for reply in replies} <= {200, 409}
    assert bo.messages("general") == [ok(replies[-1])]


def test_a_refused_edit_or_delete_changes_nothing(acme, ada, bo, cy):
    own, others = path(ada.say("general", "Mine")), path(bo.say("general", "His"))
    direct, deleted = path(ada.say("@bo", "Ours")), path(ada.say("general", "Gone"))
    ok(ada.delete(deleted))
    before, text = (ada.cursor(), ada.messages("general")), {"body": "Changed"}

    assert refusal(ada.patch(others, text)) == (403, "forbidden")
    assert refusal(bo.delete(own)) == refusal(bo.delete(direct)) == (403, "forbidden")
    assert refusal(cy.patch(own, text)) == refusal(cy.delete(own)) == (403, "not_joined")
    assert refusal(acme.patch(own, text)) == (400, "invalid_payload")
    assert refusal(ada.patch(deleted, text)) == (409, "message_deleted")
    assert refusal(ada.delete(deleted)) == (409, "message_deleted")
    assert refusal(ada.delete(f"/messages/{acme.general}")) == (404, "not_found")
    for change in ({}, {"body": " "}, {"body": None}, {"body": "x" * 4001}, {"body": "a\0"}):
        assert refusal(ada.patch(own, change)) == (400, "invalid_payload")
    assert (ada.cursor(), ada.messages("general")) == before

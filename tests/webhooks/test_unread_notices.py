from datetime import datetime

from rig.callers import ok
from rig.waiting import wait_for


def test_only_an_unread_direct_message_is_reported_once_and_to_webhooks_alone(
    deployment, acme, ada, bo, cy, receiver, subscribe
):
    cy.say("@ada", "Before the webhook")
    subscribe(receiver, types=["message:unread"])
    start = bo.cursor()
    with bo.feed() as feed:
        ada.say("general", "In a group")
        read = ada.say("@bo", "Read in time")
        ok(bo.put("/conversations/@ada/read", {"messageId": read["id"]}))
        to_bo, to_ada = ada.say("@bo", "Lunch?"), bo.say("@ada", "Hello?")
        deployment.sql(
            "UPDATE messages SET created_at = created_at - interval '301 s' WHERE tenant_id = %s",
            acme.id,
        )
        young = ada.say("@bo", "Too young")
        wait_for(lambda: len(receiver.requests) >= 2)
        notices = [(n["data"]["id"], n["data"]["recipientId"]) for n in receiver.events()]
        assert notices == [(to_bo["id"], "bo"), (to_ada["id"], "ada")]

        ok(acme.patch(f"/tenants/{acme.slug}", {"unreadAfterSeconds": 1}))
        wait_for(lambda: len(receiver.requests) >= 3)
        ada.say("general", "End")
        heard = feed.through("End")

    (notice,) = receiver.events()[2:]
    assert notice["data"] == {**young, "recipientId": "bo"}
    waited = datetime.fromisoformat(notice["timestamp"]) - datetime.fromisoformat(
        young["createdAt"]
    )
    assert waited.total_seconds() >= 1
    assert "message:unread" not in heard
    with bo.feed(after=start) as replay:
        assert replay.through("End") == heard


def test_an_unread_mention_is_reported_for_each_member_who_has_not_read_it(
    acme, ada, bo, cy, receiver, subscribe
):
    acme.group("team", "ada", "bo", "cy", "di", "ed")
    subscribe(receiver, types=["message:unread"])
    mention = ada.say("team", "@ada @bo @cy @di @ed")
    ok(cy.put("/conversations/team/read", {"messageId": mention["id"]}))
    ok(acme.delete("/conversations/team/members/di"))
    for conversation in ("team", "@bo"):
        ok(ada.delete(f"/messages/{ada.say(conversation, '@bo oops')['id']}"))
    ok(ada.patch(f"/messages/{ada.say('team', '@bo oops')['id']}", {"body": "Never mind"}))
    direct, last = ada.say("@bo", "@bo once is enough"), bo.say("team", "@ada")

    ok(acme.patch(f"/tenants/{acme.slug}", {"unreadAfterSeconds": 1}))
    wait_for(lambda: last["id"] in [notice["data"]["id"] for notice in receiver.events()])

    expected = [(mention, "bo"), (mention, "ed"), (direct, "bo"), (last, "ada")]
    assert [notice["data"] for notice in receiver.events()] == [
        {**message, "recipientId": name} for message, name in expected
    ]

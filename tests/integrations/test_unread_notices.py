from datetime import datetime

from benchmarks.rig.callers import ok
from benchmarks.rig.waiting import wait_for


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

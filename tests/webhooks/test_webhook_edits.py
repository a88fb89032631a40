from threading import Event

from rig.callers import ok
from rig.receiver import Answer
from rig.waiting import wait_for


def test_a_webhook_hears_of_reactions_replies_edits_and_deletes(ada, bo, receiver, subscribe):
    root = ada.say("general", "Lunch?")
    path = f"/messages/{root['id']}"
    subscribe(receiver)

    def heard(type_):
        return wait_for(lambda: receiver.events(type_))[0]["data"]

    assert ok(bo.put(f"{path}/reactions/👍")) == heard("reaction:added")
    assert ok(bo.delete(f"{path}/reactions/👍")) == heard("reaction:removed")
    draft = {"body": "Yes @ada", "replyTo": root["id"], "metadata": {"table": 4}}
    reply = ok(bo.post("/conversations/general/messages", draft))
    assert {**reply, "rootReplyCount": 1} == heard("message:new")
    assert ok(ada.patch(path, {"body": "Dinner?"})) == heard("message:updated")
    assert ok(ada.delete(path)) == heard("message:deleted")


def test_text_that_is_taken_back_never_reaches_a_slow_endpoint(ada, bo, receiver, subscribe):
    start, may_answer = ada.cursor(), Event()
    _, edited, deleted = (ada.say("general", body) for body in ("First", "hunter2", "hunter2"))
    receiver.answer = lambda _: may_answer.wait(20) and Answer()
    feeds = [ada.feed(), bo.feed()]
    subscribe(receiver, after=start)
    wait_for(lambda: receiver.requests)  # so the courier has read all three

    ok(ada.patch(f"/messages/{edited['id']}", {"body": "Oops"}))
    ok(ada.delete(f"/messages/{deleted['id']}"))
    for feed in feeds:  # either instance may be the one that delivers
        with feed:
            feed.next("message:deleted")
    may_answer.set()

    assert receiver.bodies(through=None) == ["First", "Oops", None]


def test_a_deleted_conversation_s_messages_are_left_out_before_they_are_purged(
    deployment, acme, ada, receiver, subscribe
):
    brief, start = acme.group("brief", "ada"), ada.cursor()
    ada.say("brief", "hunter2")
    ada.say("general", "End")
    deployment.sql("UPDATE conversations SET deleted_at = now() WHERE id = %s", brief["id"])

    subscribe(receiver, after=start)

    assert receiver.bodies(through="End") == ["End"]

import json

import pytest

from rig.callers import ok
from tests.checks import refusal

MESSAGES = "/conversations/general/messages"
METADATA = {"z": [1, 2.5, None, {"é": "😀\u2028\\u0000"}], "a": 2**70, "": True}


def nested(levels):
    return {"in": nested(levels - 1)} if levels else 0


def test_a_message_keeps_its_metadata_until_it_is_replaced(ada, bo, listen):
    live, cursor = listen(bo), bo.cursor()
    sent = ok(ada.post(MESSAGES, {"body": "Lunch?", "metadata": METADATA}))
    path = f"/messages/{sent['id']}"

    replayed = listen(ada, after=cursor).next("message:new")
    for copy in (sent, live.next("message:new"), replayed, *bo.messages("general")):
        assert json.dumps(copy["metadata"]) == json.dumps(METADATA)
    relabelled = ok(ada.patch(path, {"metadata": {"n": 1}}))
    assert live.next("message:updated") == relabelled == {**sent, "metadata": {"n": 1}}
    assert ok(ada.patch(path, {"body": "Dinner?"}))["metadata"] == {"n": 1}
    assert "metadata" not in ok(ada.patch(path, {"metadata": None}))


def test_a_conversation_has_metadata_and_its_members_hear_of_a_change(acme, bo, listen):
    feed = listen(bo)

    created = acme.group("order", "bo", metadata={"paid": 1})
    ok(acme.patch("/conversations/order", {"metadata": {"paid": True}}))

    assert feed.next("conversation:new")["metadata"] == created["metadata"] == {"paid": 1}
    assert feed.next("conversation:updated")["metadata"]["paid"] is True
    assert ok(acme.patch("/conversations/order", {"title": "Order"}))["metadata"] == {"paid": True}
    assert [entry["metadata"] for entry in bo.inbox()] == [{"paid": True}, None]


def test_a_user_has_metadata_that_the_backend_sets(acme, ada, bo):
    ada.say("@bo", "Hi")

    assert ok(acme.put("/users/ada", {"metadata": METADATA}))["metadata"] == METADATA
    ok(acme.put("/users/ada", {"name": "Ada"}))

    for user in (ok(ada.get("/me")), ok(bo.get("/users/ada")), bo.inbox()[0]["peer"]):
        assert user["metadata"] == METADATA
    assert ok(acme.put("/users/ada", {"metadata": None}))["metadata"] is None


def test_a_retry_needs_the_same_metadata_in_any_order_or_form(ada):
    sent = ok(ada.post(MESSAGES, {"body": "Hi", "metadata": {"a": 1, "b": 2}}, key="k1"))

    form = {"body": "Hi", "metadata": '{"b": 2, "a": 1}'}
    assert ok(ada.post(MESSAGES, data=form, key="k1")) == sent
    other = ada.post(MESSAGES, {"body": "Hi", "metadata": {"a": 1}}, key="k1")
    assert refusal(other) == (422, "idempotency_conflict")
    assert refusal(ada.post(MESSAGES, data={**form, "metadata": "{"})) == (400, "invalid_payload")


@pytest.mark.parametrize("subject", ["send", "edit", "create", "amend", "user"])
def test_metadata_is_an_object_of_up_to_4_kib_and_32_levels(acme, ada, subject):
    message = ada.say("general", "Lunch?")
    call, path, fields = {
        "send": (ada.post, MESSAGES, {"body": "Hi"}),
        "edit": (ada.patch, f"/messages/{message['id']}", {}),
        "create": (ada.post, "/conversations", {}),
        "amend": (ada.patch, "/conversations/general", {}),
        "user": (acme.put, "/users/ada", {}),
    }[subject]
    largest = "é" * 2044  # 4,096 bytes as {"k":"…"}

    for refused in ({"k": largest + "."}, nested(33), [1], "text", {"k": ["\0"]}):
        assert refusal(call(path, {**fields, "metadata": refused})) == (400, "invalid_payload")
    assert (ada.cursor(), ok(ada.get("/me"))["metadata"]) == (message["id"], None)
    for taken in ({"k": largest}, nested(32), {}):
        assert ok(call(path, {**fields, "metadata": taken}))["metadata"] == taken

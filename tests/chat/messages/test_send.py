from datetime import UTC, datetime
from functools import partial

import pytest

from rig.callers import ok
from tests.checks import at_once, refusal

MESSAGES = "/conversations/general/messages"


def test_a_send_returns_the_message_as_history_has_it(acme, ada, bo):
    sent = ada.send("general", "Lunch?", key="k1")

    message = sent.json()
    assert sent.status_code == 201
    assert (message["body"], message["senderId"], message["clientId"]) == ("Lunch?", "ada", "k1")
    assert (message["conversationId"], message["readAt"]) == (acme.general, None)
    assert message["createdAt"].endswith("Z")
    assert (
        abs(datetime.fromisoformat(message["createdAt"]) - datetime.now(UTC)).total_seconds() < 60
    )
    assert bo.messages("general") == [message]
    assert ok(bo.get(f"/messages/{message['id']}")) == message


def test_a_retried_send_appears_once(acme, ada, bo):
    first = ada.send("general", "Lunch?", key="k1")
    retry = ada.via(bo.url).send(acme.general, "Lunch?", key="k1")

    assert (first.status_code, retry.status_code) == (201, 200)
    assert retry.json() == first.json()
    assert bo.history("general") == ["Lunch?"]


def test_racing_retries_all_succeed_and_store_one_message(ada, bo):
    tries = [partial(who.send, "general", "Lunch?", key="k1") for who in [ada, ada.via(bo.url)] * 4]

    replies = at_once(*tries)

    assert sorted(reply.status_code for reply in replies) == [200] * 7 + [201]
    assert len({reply.json()["id"] for reply in replies}) == 1
    assert bo.history("general") == ["Lunch?"]


def test_a_retry_succeeds_after_the_sender_was_removed(acme, bo):
    first = bo.send("general", "Bye", key="k1")
    ok(acme.delete("/conversations/general/members/bo"))

    assert ok(bo.send("general", "Bye", key="k1")) == first.json()
    assert refusal(bo.send("general", "Wait", key="k2")) == (403, "not_joined")


@pytest.mark.parametrize(
    ("conversation", "body"), [("general", "Dinner?"), ("other", "Lunch?"), ("@bo", "Lunch?")]
)
def test_a_key_reused_for_another_message_is_refused(acme, ada, conversation, body):
    acme.group("other", "ada")
    ada.send("general", "Lunch?", key="k1")

    assert refusal(ada.send(conversation, body, key="k1")) == (422, "idempotency_conflict")
    assert [entry["lastMessage"] is None for entry in ada.inbox()] == [False, True]
    assert ada.history("general") == ["Lunch?"]


def test_keys_belong_to_their_sender(ada, bo):
    ada.send("general", "From Ada", key="k1")
    bo.send("general", "From Bo", key="k1")

    assert bo.history("general") == ["From Ada", "From Bo"]


def test_the_header_quoted_or_bare_and_client_id_are_one_key(ada):
    replies = [
        ada.post(MESSAGES, {"body": "Hi", "clientId": 'é"1'}),
        ada.post(MESSAGES, {"body": "Hi"}, headers={"Idempotency-Key": 'é"1'.encode()}),
        ada.post(MESSAGES, {"body": "Hi"}, headers={"Idempotency-Key": '"é\\"1"'.encode()}),
    ]

    assert [reply.status_code for reply in replies] == [201, 200, 200]
    differing = ada.post(MESSAGES, {"body": "Hi", "clientId": "a"}, key="b")
    assert refusal(differing) == (400, "invalid_payload")


def test_sends_without_a_key_are_each_stored(ada):
    ada.say("general", "Again")
    ada.say("general", "Again")

    assert ada.history("general") == ["Again", "Again"]


@pytest.mark.parametrize(
    "body",
    ["😀" * 4000, "  padded\r\n", "e\u0301 é", "a\u2028b\x85c", "'; DROP TABLE--%s :x \\u0000 \\"],
    ids=range(5),
)
def test_a_body_comes_back_exactly_as_sent(ada, bo, listen, body):
    live, cursor = listen(bo), bo.cursor()

    assert ada.say("general", body)["body"] == body
    assert bo.history("general") == [body]
    assert live.next("message:new")["body"] == body
    assert listen(ada, after=cursor).next("message:new")["body"] == body


def test_the_api_key_sends_as_the_user_it_names(acme, bo):
    assert refusal(acme.send("general", "Who am I?")) == (400, "invalid_payload")

    sent = acme.post(MESSAGES, {"body": "Hi"}, headers={"Relay-User": "ada"})

    assert ok(sent)["senderId"] == "ada"
    assert bo.history("general") == ["Hi"]


def test_only_members_send_and_only_to_what_exists(ada, cy):
    assert refusal(cy.send("general", "Let me in")) == (403, "not_joined")
    assert refusal(ada.send("nowhere", "Hello?")) == (404, "not_found")
    assert "nobody" in ada.send("@nobody", "Hello?").json()["detail"]
    assert ada.history("general") == []


def test_a_refused_send_does_not_fail_those_batched_with_it(ada, cy):
    senders = [ada, cy.via(ada.url)] * 10

    replies = at_once(*(partial(who.send, "general", who.id) for who in senders))

    assert [reply.status_code for reply in replies] == [201, 403] * 10
    assert ada.history("general") == ["ada"] * 10


def test_a_refused_first_message_leaves_no_conversation_and_no_event(acme, ada, cy):
    ada.send("general", "Taken", key="k1")
    before = cy.cursor()
    unknown = "01900000-0000-7000-8000-000000000000"

    replies = [
        ada.post("/conversations/@cy/messages", {"body": "Hi", **fields})
        for fields in ({"attachmentIds": [unknown]}, {"replyTo": unknown}, {"clientId": "k1"})
    ]

    assert [reply.status_code for reply in replies] == [400, 404, 422]
    assert (cy.inbox(), cy.cursor()) == ([], before)

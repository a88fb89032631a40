from rig.callers import ok
from tests.checks import refusal


def read(user, conversation, message):
    return user.put(f"/conversations/{conversation}/read", {"messageId": message["id"]})


def test_a_mark_reaches_the_members_and_the_readers_other_devices(acme, ada, bo, listen):
    message = ada.say("general", "Seen?")
    feeds, before = [listen(ada), listen(bo.via(ada.url))], ada.cursor()

    mark = ok(read(bo, "general", message))

    assert mark == {"conversationId": acme.general, "userId": "bo", "messageId": message["id"]}
    for feed in (*feeds, listen(ada, after=before)):
        assert feed.next("read:updated") == mark
    members = ada.pages("/conversations/general/members", "members")
    assert [member["lastReadMessageId"] for member in members] == [None, message["id"]]


def test_an_older_mark_is_accepted_and_ignored(ada, bo):
    older, newer = ada.say("general", "1"), ada.say("general", "2")
    ok(read(bo, "general", newer))
    before = ada.cursor()

    assert ok(read(bo, "general", older))["messageId"] == newer["id"]
    assert ok(read(bo, "general", newer))["messageId"] == newer["id"]
    assert ada.cursor() == before


def test_reading_a_direct_conversation_stamps_the_other_persons_messages(ada, bo):
    sent = [ada.say("@bo", "1"), bo.say("@ada", "2"), ada.say("@bo", "3"), ada.say("@bo", "4")]
    in_group = ada.say("general", "5")

    ok(read(bo, "@ada", sent[0]))
    first_read_at = ada.messages("@bo")[0]["readAt"]
    ok(read(bo, "@ada", sent[2]))
    ok(read(bo, "general", in_group))

    stamps = [message["readAt"] for message in ada.messages("@bo")]
    assert [stamp is not None for stamp in stamps] == [True, False, True, False]
    assert stamps[0] == first_read_at
    assert ada.messages("general")[0]["readAt"] is None


def test_a_mark_must_be_a_message_of_that_conversation(acme, ada, cy):
    elsewhere, here = ada.say("@bo", "Elsewhere"), ada.say("general", "Here")
    before = ada.cursor()

    assert refusal(read(ada, "general", elsewhere)) == (404, "not_found")
    assert refusal(read(ada, "general", {"id": acme.general})) == (404, "not_found")
    assert refusal(read(ada, "general", {"id": "latest"})) == (400, "invalid_payload")
    assert refusal(read(ada, "nowhere", here)) == (404, "not_found")
    assert refusal(read(cy, "general", here)) == (403, "not_joined")
    assert ada.cursor() == before


def test_in_a_large_group_only_the_reader_hears_of_their_mark(acme, ada, bo, listen):
    acme.group("all", "ada", "bo", *(f"u{n}" for n in range(99)))
    message = ada.say("all", "News")
    before, live = ada.cursor(), (listen(ada), listen(bo))

    ok(read(bo, "all", message))
    ada.say("all", "End")

    for adas, bos in (live, (listen(ada, after=before), listen(bo, after=before))):
        assert (adas.through("End"), bos.through("End")) == (["End"], ["read:updated", "End"])


def test_a_mark_that_goes_a_long_way_goes_in_steps_and_stamps_everything(
    deployment, acme, ada, bo, flood
):
    direct = ada.say("@bo", "First")["conversationId"]
    deployment.sql("UPDATE conversations SET slug = 'pair' WHERE id = %s", direct)
    flood("pair", "ada", 4500)
    last = ada.say("@bo", "Last")

    assert ok(read(bo, "@ada", last))["messageId"] == last["id"]

    steps = (
        "SELECT count(*) FROM messages WHERE conversation_id = %s GROUP BY read_at ORDER BY read_at"
    )
    assert deployment.sql(steps, direct) == [(2000,), (2000,), (502,)]

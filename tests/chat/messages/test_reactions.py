from functools import partial
from urllib.parse import quote

from app.chat.reactions.shapes import MAX_EMOJI_PER_MESSAGE, parse_emoji
from rig.callers import ok
from tests.checks import at_once, refusal


def path(message, emoji):
    return f"/messages/{message['id']}/reactions/{quote(emoji)}"


def test_adding_and_removing_are_idempotent_and_logged_once(acme, ada, bo, listen):
    message = ada.say("general", "Lunch?")
    feed, thumb = listen(ada), path(message, "👍")

    replies = [bo.put(thumb), bo.put(thumb), ada.put(thumb), bo.delete(thumb), bo.delete(thumb)]
    ada.say("general", "End")

    assert [reply.status_code for reply in replies] == [201, 200, 201, 200, 200]
    assert [reply.json()["count"] for reply in replies] == [1, 1, 2, 1, 1]
    assert feed.through("End") == ["reaction:added", "reaction:added", "reaction:removed", "End"]
    assert feed.of_type("reaction:removed") == [
        {
            "conversationId": acme.general,
            "messageId": message["id"],
            "userId": "bo",
            "emoji": "👍",
            "count": 1,
        }
    ]


def test_history_has_the_counts_and_the_callers_own_and_an_event_only_the_counts(
    acme, ada, bo, listen
):
    message = ada.say("general", "Lunch?")
    for user, emoji in [(ada, "👍"), (bo, "👍"), (bo, "🎉")]:
        ok(user.put(path(message, emoji)))
    counted, feed = {**message, "reactions": {"👍": 2, "🎉": 1}}, listen(bo)

    assert ada.messages("general") == [{**counted, "myReactions": ["👍"]}]
    assert ok(bo.get(f"/messages/{message['id']}")) == {**counted, "myReactions": ["🎉", "👍"]}
    assert acme.messages("general") == [counted]
    edited = ok(ada.patch(f"/messages/{message['id']}", {"body": "Dinner?"}))
    assert edited.pop("myReactions") == ["👍"]
    assert feed.next("message:updated") == edited


def test_an_emoji_is_the_same_with_or_without_its_variation_selector(ada, bo):
    message = ada.say("general", "Lunch?")
    qualified = ["❤\ufe0f", "#\ufe0f\u20e3", "🏳\ufe0f\u200d⚧\ufe0f", "👩🏽\u200d⚕\ufe0f"]

    for emoji in qualified:
        ok(ada.put(path(message, emoji)))
        ok(bo.put(path(message, emoji.replace("\ufe0f", ""))))

    assert ada.messages("general")[0]["reactions"] == dict.fromkeys(qualified, 2)


def test_every_emoji_in_unicodes_list_is_taken_in_each_of_its_spellings(real_data):
    spellings = {}
    for line in (real_data / "emoji-test.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            points, _, status = line.partition("#")[0].partition(";")
            spellings["".join(chr(int(point, 16)) for point in points.split())] = status.strip()
    kept = {
        text for text, status in spellings.items() if status in ("fully-qualified", "component")
    }

    assert len(kept) > 3900
    assert {parse_emoji(text) for text in spellings} == kept
    for text in spellings:
        assert parse_emoji(text).replace("\ufe0f", "") == text.replace("\ufe0f", "")


def test_racing_reactions_are_each_counted_once(ada, bo):
    thumb = path(ada.say("general", "Lunch?"), "👍")

    at_once(*[partial(user.put, thumb) for user in (ada, bo)] * 4)

    assert ada.messages("general")[0]["reactions"] == {"👍": 2}


def test_a_message_takes_only_so_many_different_reactions(ada, bo):
    message = ada.say("general", "Lunch?")
    *allowed, extra = (chr(0x1F400 + n) for n in range(MAX_EMOJI_PER_MESSAGE + 1))
    for emoji in allowed:
        ok(ada.put(path(message, emoji)))

    assert refusal(bo.put(path(message, extra))) == (400, "invalid_payload")
    assert ok(bo.put(path(message, allowed[0])))["count"] == 2


def test_a_refused_reaction_changes_nothing(ada, cy):
    message, deleted = ada.say("general", "Lunch?"), ada.say("general", "Gone")
    ok(ada.put(path(deleted, "👍")))
    tombstone = ok(ada.delete(f"/messages/{deleted['id']}"))
    before = ada.cursor()

    for text in ("a", "1", "#", ":+1:", "👍👍", "👍 ", "\ufe0f", "\u200d", "🇦", "👍\u200d👍"):
        assert refusal(ada.put(path(message, text))) == (400, "invalid_payload")
    assert refusal(ada.delete(path(message, "a"))) == (400, "invalid_payload")
    assert refusal(cy.put(path(message, "👍"))) == (403, "not_joined")
    assert refusal(ada.put(path(deleted, "👍"))) == (409, "message_deleted")
    assert "reactions" not in tombstone
    assert (ada.cursor(), ada.messages("general")) == (before, [message, tombstone])

import pytest

from rig.callers import ok
from tests.checks import refusal

MESSAGES = "/conversations/general/messages"


def page(user, **query):
    found = ok(user.get(MESSAGES, params=query))
    return [int(message["body"]) for message in found["messages"]], found["nextCursor"]


@pytest.fixture
def ids(acme, ada):
    """Ten messages, with those of another conversation between them."""
    acme.group("other", "ada")
    sent = [ada.say(slug, str(n)) for n in range(10) for slug in ("general", "other")]
    return [message["id"] for message in sent[::2]]


def test_history_starts_with_the_latest_and_pages_back_to_the_first(ada, ids):
    assert page(ada, limit=4) == ([6, 7, 8, 9], ids[6])
    assert page(ada, limit=4, before=ids[6]) == ([2, 3, 4, 5], ids[2])
    assert page(ada, limit=4, before=ids[2]) == ([0, 1], None)


def test_after_pages_forward(ada, ids):
    assert page(ada, limit=4, after=ids[1]) == ([2, 3, 4, 5], ids[5])
    assert page(ada, limit=4, after=ids[5].upper()) == ([6, 7, 8, 9], None)
    assert page(ada, after=ids[9]) == ([], None)


@pytest.mark.parametrize(
    ("middle", "limit", "expected", "older", "newer"),
    [
        (5, 5, [3, 4, 5, 6, 7], 3, 7),
        (0, 5, [0, 1, 2, 3, 4], None, 4),
        (9, 4, [6, 7, 8, 9], 6, None),
        (5, 1, [5], 5, 5),
        (5, 10, list(range(10)), None, None),
    ],
)
def test_around_centres_a_message_and_leads_both_ways(
    ada, ids, middle, limit, expected, older, newer
):
    found = ok(ada.get(MESSAGES, params={"around": ids[middle], "limit": limit}))

    assert [int(message["body"]) for message in found["messages"]] == expected
    assert found["nextCursor"] == (None if older is None else ids[older])
    assert found["newerCursor"] == (None if newer is None else ids[newer])


def test_a_clamped_limit_still_says_that_there_is_more(ada):
    ids = [ada.say("general", str(n))["id"] for n in range(101)]

    assert page(ada, limit=500) == (list(range(1, 101)), ids[1])
    assert page(ada, limit=500, before=ids[1]) == ([0], None)
    assert page(ada) == (list(range(51, 101)), ids[51])


def test_history_is_for_members_and_the_backend(acme, ada, cy):
    message = ada.say("general", "Private")

    assert refusal(cy.get(MESSAGES)) == (403, "not_joined")
    assert refusal(cy.get(f"/messages/{message['id']}")) == (403, "not_joined")
    assert acme.history("general") == ["Private"]


def test_bad_cursors_are_refused(acme, ada):
    acme.group("secret", "cy")
    elsewhere = acme.user("cy").say("secret", "Hush")["id"]

    assert refusal(ada.get(MESSAGES, params={"before": "7"})) == (400, "invalid_cursor")
    assert refusal(ada.get(MESSAGES, params={"around": elsewhere})) == (404, "not_found")
    both = {"before": elsewhere, "after": elsewhere}
    assert refusal(ada.get(MESSAGES, params=both)) == (400, "invalid_payload")
    assert refusal(ada.get(MESSAGES, params={"limit": 0})) == (400, "invalid_payload")

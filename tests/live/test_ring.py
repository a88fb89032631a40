import pytest
from msgspec import Raw

from app.live.ring import Ring
from app.log.events import Event, encode


def showing(id_, type_, message_id, body):
    return Event(id_, type_, encode({"id": message_id, "body": body}))


@pytest.mark.parametrize("type_", ["message:updated", "message:deleted"])
def test_every_event_of_a_message_shows_it_as_it_now_is(type_):
    ring = Ring("0")
    ring.extend(
        [showing("1", "message:new", "1", "hunter2"), showing("2", "message:new", "2", "B")]
    )
    ring.extend([showing("3", "message:updated", "1", "hunter3")])

    ring.extend([showing("4", type_, "1", "Gone")])

    assert ring.after("0") == [
        showing("1", "message:new", "1", "Gone"),
        showing("2", "message:new", "2", "B"),
        showing("3", "message:updated", "1", "Gone"),
        showing("4", type_, "1", "Gone"),
    ]


@pytest.mark.parametrize(
    "retraction",
    [Event("2", "user:deleted", encode({})), Event("2", "message:deleted", Raw())],
    ids=["an erasure", "a message that is no longer there"],
)
def test_the_ring_forgets_all_before_an_event_that_does_not_say_what_it_takes_back(retraction):
    ring, later = Ring("0"), showing("3", "message:new", "3", "Later")

    ring.extend([showing("1", "message:new", "1", "hunter2"), retraction, later])

    assert (ring.after("0"), ring.after("1"), ring.after("2")) == (None, None, [later])


def test_edits_that_lengthen_a_message_keep_the_ring_within_its_size():
    ring = Ring("000")
    ring.extend([showing("001", "message:new", "001", "")])

    for number in range(2, 400):
        ring.extend([showing(f"{number:03}", "message:updated", "001", "x" * 20 * number)])

    kept = max((ring.after(f"{number:03}") or [] for number in range(400)), key=len)
    assert 0.99 < sum(len(event.data) for event in kept) / 2**20 <= 1

import pytest

from app.live.ring import Ring
from app.log.events import Event, encode


@pytest.mark.parametrize("type_", ["message:updated", "message:deleted", "user:deleted"])
def test_the_ring_forgets_everything_up_to_an_event_that_takes_text_back(type_):
    ring, later = Ring("0"), Event("3", "message:new", encode("Later"))

    ring.extend(
        [Event("1", "message:new", encode("hunter2")), Event("2", type_, encode({})), later]
    )

    assert (ring.after("0"), ring.after("1"), ring.after("2")) == (None, None, [later])

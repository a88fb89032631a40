from benchmarks.replay import Line, replay
from rig.tally import Tally, tally


def test_every_reader_of_a_busy_chat_ends_with_the_same_one(deployment, web, other_web):
    lines = [Line(f"user{n % 23}", f"Line {n % 400} ✓") for n in range(500)]

    with deployment.instance() as third:
        tallies = replay(lines, [web.url, other_web.url, third.url], deployment.admin_key)

    assert list(tallies.values()) == [Tally(500, 0, 0, 0, 0)] * 4


def test_a_tally_notices_each_kind_of_fault():
    assert tally("abcd", "acbbx") == Tally(5, lost=1, doubled=1, out_of_order=1, unexpected=1)

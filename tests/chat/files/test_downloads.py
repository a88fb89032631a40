import pytest

from rig.callers import ok
from tests.chat.files.uploading import fetch, upload
from tests.checks import refusal

DIGITS = b"0123456789"
WHOLE = (200, None, DIGITS)
PARTS = {
    "bytes=7-": (206, "bytes 7-9/10", b"789"),
    "bytes=2-3": (206, "bytes 2-3/10", b"23"),
    "bytes=0-0": (206, "bytes 0-0/10", b"0"),
    "bytes=8-5000": (206, "bytes 8-9/10", b"89"),
    f"bytes=8-{10**30}": (206, "bytes 8-9/10", b"89"),
    "bytes=-2": (206, "bytes 8-9/10", b"89"),
    "bytes=-5000": (206, "bytes 0-9/10", DIGITS),
    "BYTES=9-": (206, "bytes 9-9/10", b"9"),
    "bytes=50-60, ,1-2": (206, "bytes 1-2/10", b"12"),
    **dict.fromkeys(["lines=1-2", "bytes=0-1,5-6", "bytes=5-2", "bytes=", "bytes=-", "x"], WHOLE),
}


def answer(reply):
    return reply.status_code, reply.headers.get("Content-Range"), reply.content


def test_a_range_gives_its_part_and_one_that_may_be_ignored_gives_the_whole(storage):
    ada = storage.acme.user("ada")
    notes = ok(upload(ada, DIGITS))

    assert {asked: answer(fetch(ada, notes, headers={"Range": asked})) for asked in PARTS} == PARTS


@pytest.mark.parametrize("asked", ["bytes=10-", "bytes=-0", "bytes=10-11,20-"])
def test_a_range_past_the_end_is_told_the_file_s_size(ada, asked):
    reply = fetch(ada, ok(upload(ada, DIGITS)), headers={"Range": asked})

    assert refusal(reply) == (416, "invalid_payload")
    assert reply.headers["Content-Range"] == "bytes */10"


def test_an_empty_file_is_a_file_whatever_range_is_asked_for(storage):
    ada = storage.acme.user("ada")
    empty = ok(upload(ada, b""))

    for headers in ({}, {"Range": "bytes=0-"}, {"Range": "bytes=-5"}):
        assert answer(fetch(ada, empty, headers=headers)) == (200, None, b"")


def test_conditions_are_judged_by_the_file_s_etag(ada):
    notes = ok(upload(ada, DIGITS))
    head = ada.request("HEAD", f"/attachments/{notes['id']}", headers={"Range": "bytes=7-"})
    tag = head.headers["ETag"]

    def status(name, value):
        return fetch(ada, notes, headers={"Range": "bytes=7-", name: value}).status_code

    assert (head.status_code, head.headers["Content-Length"]) == (200, "10")
    assert status("If-Range", tag) == status("If-Match", tag) == 206
    for other in ('"other"', f"W/{tag}", head.headers["Date"]):
        assert status("If-Range", other) == 200
    assert (status("If-None-Match", tag), status("If-Match", '"other"')) == (304, 412)

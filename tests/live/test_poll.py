import psycopg2

from rig.callers import ok


def test_a_poll_without_a_cursor_gives_the_present_one(ada):
    message = ada.say("general", "Earlier")

    page = ok(ada.get("/events"))

    assert page["events"] == []
    assert page["cursor"].startswith(message["id"])


def test_a_poll_that_times_out_keeps_its_place(ada):
    cursor = ok(ada.get("/events"))["cursor"]

    page = ok(ada.get("/events", params={"after": cursor, "wait": 0.1, "types": "message:new"}))

    assert page["events"] == []
    assert page["cursor"][:36] == cursor[:36]


def test_a_poll_that_is_nearly_caught_up_needs_no_query(deployment, ada):
    cursor = ok(ada.get("/events"))["cursor"]
    with ada.feed() as feed:
        message = ada.say("general", "From memory")
        feed.through("From memory")

    blocker = psycopg2.connect(deployment.database_url)
    try:
        blocker.cursor().execute("LOCK messages, conversation_members")
        page = ok(ada.get("/events", params={"after": cursor, "types": "message:new"}))
    finally:
        blocker.close()

    assert [event["data"] for event in page["events"]] == [message]


def test_a_page_of_long_messages_is_cut_by_its_size(ada, flood):
    cursor = ada.cursor()
    flood("general", "ada", 300, 4000)

    reply = ada.get("/events", params={"after": cursor})

    assert 400_000 < len(reply.content) < 600_000
    assert reply.json()["cursor"] == reply.json()["events"][-1]["id"]

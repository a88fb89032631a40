import uuid

from rig.callers import ok
from tests.chat.files.uploading import MESSAGES, fetch, picture, share, upload
from tests.checks import refusal

INVALID = (400, "invalid_payload")


def test_a_message_shows_its_files_in_order_wherever_it_appears(ada, bo, listen):
    start, live = bo.cursor(), listen(bo)
    files = [ok(upload(ada)), ok(upload(ada, picture("png"), "cat.png"))][::-1]

    sent = ok(ada.post(MESSAGES, {"body": "Look", "attachmentIds": [it["id"] for it in files]}))

    assert sent["attachments"] == files
    assert bo.messages("general") == [sent] == [bo.inbox()[0]["lastMessage"]]
    for feed in (live, listen(bo, after=start)):
        assert feed.next("message:new") == sent


def test_a_file_alone_can_open_a_direct_conversation(ada, bo):
    sent = share(ada, to="@bo")

    assert bo.history("@ada") == [""]
    assert fetch(bo, sent["attachments"][0]).content == b"Minutes"


def test_a_form_takes_attachment_ids_too(ada):
    notes = ok(upload(ada))

    assert ok(ada.post(MESSAGES, data={"body": "", "attachmentIds": notes["id"]}))[
        "attachments"
    ] == [notes]


def test_a_retry_is_the_same_message_and_other_files_are_a_conflict(ada):
    wanted, other = ({"attachmentIds": [ok(upload(ada))["id"]]} for _ in range(2))
    first, retry = (ada.post(MESSAGES, wanted, key="k") for _ in range(2))

    assert (first.status_code, retry.status_code, retry.json()) == (201, 200, first.json())
    assert refusal(ada.post(MESSAGES, other, key="k")) == (422, "idempotency_conflict")


def test_only_one_s_own_unsent_upload_to_that_conversation_can_be_attached(ada, bo):
    good, sent = ok(upload(ada))["id"], share(ada)["attachments"][0]["id"]
    wrong = [sent, ok(upload(bo))["id"], ok(upload(ada, to="@bo"))["id"], str(uuid.uuid4())]
    many = [ok(upload(ada))["id"] for _ in range(11)]

    for ids in [*([good, it] for it in [*wrong, good, "no id"]), many, []]:
        assert refusal(ada.post(MESSAGES, {"attachmentIds": ids})) == INVALID, ids
    assert len(ada.history("general")) == 1
    assert ada.post(MESSAGES, {"attachmentIds": [good, *many[:9]]}).status_code == 201


def test_an_edit_keeps_the_files_and_may_remove_their_caption(ada):
    sent, plain = share(ada), ada.say("general", "Hi")

    for body in ("The minutes", ""):
        edited = ok(ada.patch(f"/messages/{sent['id']}", {"body": body}))
        assert (edited["body"], edited["attachments"]) == (body, sent["attachments"])
    assert refusal(ada.patch(f"/messages/{plain['id']}", {"body": ""})) == INVALID

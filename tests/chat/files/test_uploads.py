import json
import random
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import unquote

from rig.callers import Caller, Tenant, ok
from rig.waiting import wait_for
from tests.chat.files.uploading import UPLOADS, fetch, upload, upload_head
from tests.checks import at_once, refusal
from tests.http.wire import Wire, head
from tests.interop.programs import environment

LIMIT = 25 * 2**20
INVALID, TOO_LARGE = (400, "invalid_payload"), (413, "payload_too_large")


def curl(caller, *arguments, path=UPLOADS, cwd=None):
    command = ["curl", "-sS", "-H", f"Authorization: Bearer {caller.token}", *arguments]
    return subprocess.check_output([*command, f"{caller.url}/v1{path}"], env=environment(), cwd=cwd)


def test_curl_uploads_a_bare_file_or_a_form_and_saves_it_again(storage, tmp_path):
    ada, bo = storage.acme.user("ada"), storage.acme.user("bo")
    content = random.Random(1).randbytes(1_200_000) + b"\r\n--\r\n"
    path = tmp_path / "Q3 report.pdf"
    path.write_bytes(content)

    bare = json.loads(curl(ada, "--data-binary", f"@{path}", path=f"{UPLOADS}?name=q3.pdf"))
    form = json.loads(curl(ada, "-F", f"file=@{path}"))
    curl(bo, "-OJ", path=f"/attachments/{bare['id']}", cwd=tmp_path)

    assert (form["name"], form["size"]) == ("Q3 report.pdf", len(content))
    assert (tmp_path / "q3.pdf").read_bytes() == fetch(bo, form).content == content


def test_a_refused_upload_starts_no_direct_conversation(acme, ada, cy):
    ok(upload(ada, b"First", key="k"))
    refused = [
        upload(ada, name="n" * 256, to="@cy"),
        ada.post("/conversations/@cy/attachments", content=iter([bytes(LIMIT + 1)])),
        upload(ada, b"II*\0 and no more of a TIFF", to="@cy"),
        upload(ada, b"Second", to="@cy", key="k"),
        upload(ada, to="@nobody"),
    ]
    assert [reply.status_code for reply in refused] == [400, 413, 400, 422, 404]
    assert cy.inbox() == []

    replies = at_once(*[lambda: upload(ada, to="@cy", key="direct")] * 3)

    assert sorted(reply.status_code for reply in replies) == [200, 200, 201]
    (attachment_id,) = {reply.json()["id"] for reply in replies}
    assert len(cy.inbox()) == 1
    ok(ada.post("/conversations/@cy/messages", {"attachmentIds": [attachment_id]}))
    assert fetch(cy, {"id": attachment_id}).content == b"Minutes"


def test_a_file_at_the_limit_is_taken_and_one_byte_more_is_not(ada):
    for options in (lambda it: {"content": iter([it])}, lambda it: {"files": {"file": ("a", it)}}):
        assert ok(ada.post(UPLOADS, **options(bytes(LIMIT))))["size"] == LIMIT
        assert refusal(ada.post(UPLOADS, **options(bytes(LIMIT + 1)))) == TOO_LARGE


def test_what_will_be_refused_is_refused_before_the_file_is_sent(web, acme, ada):
    cases = [
        (ada, "general", LIMIT + 1, TOO_LARGE),
        (acme.user("cy"), "general", 100, (403, "not_joined")),
        (ada, "@nobody", 100, (404, "not_found")),
    ]

    for caller, to, length, expected in cases:
        with Wire(web) as wire:
            wire.send(upload_head(caller, b"Content-Length: %d" % length, to=to))
            assert refusal(wire.reply()) == expected


def test_a_client_that_sends_it_all_anyway_still_hears_why(ada, tmp_path):
    path = tmp_path / "film"
    path.write_bytes(bytes(2 * LIMIT))

    assert refusal(upload(ada, path.read_bytes())) == TOO_LARGE
    assert "25 MiB" in json.loads(curl(ada, "-F", f"file=@{path}"))["detail"]


def test_a_broken_upload_is_refused_and_stores_nothing(deployment, web, acme, ada):
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nHalf'
    requests = [
        {"content": part, "headers": form},
        {"content": b"--b--\r\n", "headers": form},
        {"content": b"--b\r\n\xff\r\n\r\nx\r\n--b--\r\n", "headers": form},
        {"content": b"x" * 500_000, "headers": form},
        {"content": part, "headers": {"Content-Type": "multipart/form-data"}},
        {"files": [("file", ("a", b"1")), ("file", ("b", b"2"))]},
        {"files": {"file": ("a", b"1")}, "data": {"body": "Look"}},
        {"content": b"1", "headers": {"Content-Encoding": "gzip"}},
        {"content": b"1", "params": {"name": "n" * 256}},
    ]

    for number, options in enumerate(requests):
        assert refusal(ada.post(UPLOADS, **options)) == INVALID, number
    for rest in (b"Content-Length: 99", b"Transfer-Encoding: chunked"):
        with Wire(web) as wire:
            wire.send(upload_head(ada, rest) + b"4\r\nHalf\r\n").socket.shutdown(socket.SHUT_WR)
            assert refusal(wire.reply()) == INVALID
    assert deployment.sql("SELECT id FROM attachments WHERE tenant_id = %s", acme.id) == []


def test_a_name_stays_text(ada):
    names = {
        'Zoë\'s 会議 100%; "final" <b>.txt': 'Zoë\'s 会議 100%; "final" <b>.txt',
        "../../notes": "notes",
        "C:\\Users\\ada\\notes.txt": "notes.txt",
        "a\r\nSet-Cookie: b": "a__Set-Cookie: b",
        "a\u202efdp.exe": "a_fdp.exe",
        "..": "file",
        "": "file",
    }

    for given, kept in names.items():
        attachment = ok(upload(ada, name=given))
        disposition = fetch(ada, attachment).headers["Content-Disposition"]
        assert attachment["name"] == unquote(disposition.partition("UTF-8''")[2]) == kept
        assert (disposition.count('"'), disposition.count(";")) == (2, 2)
    assert ok(ada.post(UPLOADS, files={"file": ('会議 "1"', b"1")}))["name"] == '会議 "1"'


def test_retries_store_one_file_even_when_they_race(storage):
    ada = storage.acme.user("ada")

    with ThreadPoolExecutor(5) as pool:
        replies = list(pool.map(lambda _: upload(ada, key="k"), range(5)))

    assert sorted(reply.status_code for reply in replies) == [200, 200, 200, 200, 201]
    (attachment_id,) = {reply.json()["id"] for reply in replies}
    assert refusal(upload(ada, b"Other", key="k")) == (422, "idempotency_conflict")
    wait_for(lambda: list(storage.files()) == [f"attachments/{attachment_id}"])


def test_only_members_and_the_backend_can_fetch_a_file(deployment, web, acme, ada, bo, cy):
    notes = ok(upload(ada))
    assert fetch(bo, notes).content == fetch(acme, notes).content == b"Minutes"
    ok(acme.delete("/conversations/general/members/bo"))

    assert refusal(fetch(bo, notes)) == refusal(fetch(cy, notes)) == (403, "not_joined")
    assert refusal(fetch(Tenant(web.url, deployment.admin_key), notes)) == (404, "not_found")
    assert refusal(fetch(Caller(web.url, "none"), notes)) == (401, "unauthorized")


def test_slow_uploads_hold_up_nobody_and_one_user_has_only_so_many(web, acme, ada, stack):
    wires = [stack.enter_context(Wire(web)) for _ in range(20)]
    for wire in wires:
        wire.send(upload_head(ada, b"Content-Length: 8") + b"Half")
        ada.say("general", "Still here")

    assert refusal(upload(ada)) == (429, "rate_limited")
    assert upload(acme.user("bo")).status_code == 201
    assert [ok(wire.send(b"done").reply())["size"] for wire in wires] == [8] * 20
    assert upload(ada).status_code == 201


def test_one_tenants_slow_uploads_leave_room_for_another(deployment, web, acme, ada, stack):
    for number in range(5):
        ok(acme.put(f"/conversations/general/members/u{number}"))
        slow = upload_head(acme.user(f"u{number}"), b"Content-Length: 8") + b"Half"
        for _ in range(20):
            stack.enter_context(Wire(web)).send(slow)
    other = Tenant(web.url, deployment.admin_key)
    other.group("general", "zed")

    wait_for(lambda: upload(ada).status_code == 503)
    assert upload(other.user("zed")).status_code == 201


def test_one_user_has_only_so_many_downloads_and_each_gives_its_place_back(web, acme, ada):
    large, small = ok(upload(ada, bytes(LIMIT))), ok(upload(ada))
    request = head(ada, line=f"GET /v1/attachments/{large['id']} HTTP/1.1".encode())
    for _ in range(51):
        assert ada.request("HEAD", f"/attachments/{small['id']}").status_code == 200

    with ExitStack() as unread:
        for _ in range(50):
            wire = unread.enter_context(Wire(web)).send(request)
            assert wire.socket.recv(12) == b"HTTP/1.1 200"
        assert refusal(fetch(ada, small)) == (429, "rate_limited")
        assert fetch(acme.user("bo"), small).content == b"Minutes"

    wait_for(lambda: fetch(ada, small).is_success)


def test_without_storage_an_upload_names_the_setting(deployment, ada):
    with deployment.instance(RELAY_STORAGE_URL="") as bare:
        reply = upload(ada.via(bare.url))

    assert refusal(reply) == (403, "forbidden")
    assert "RELAY_STORAGE_URL" in reply.json()["detail"]


def test_failing_storage_gives_503_and_its_cause_only_to_the_log(deployment, web, acme, ada, cy):
    folder = deployment.directory / "storage" / "tenants" / acme.id
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.write_text("in the way")

    failed = upload(ada, key="k")
    assert upload(ada, to="@cy").status_code == 503
    folder.unlink()

    assert refusal(failed) == (503, "unavailable")
    assert cy.inbox() == []
    assert acme.id not in failed.text
    assert str(folder) in web.log.read_text()
    assert upload(ada, key="k").status_code == 201


def test_the_doctor_tries_the_storage(storage, tmp_path):
    (tmp_path / "file").touch()
    wrong = {"folder": (tmp_path / "file").as_uri(), "s3": "s3://missing"}[storage.kind]

    assert "Storage can be written" in storage.deployment.run("doctor", check=False).stdout
    found = storage.deployment.run("doctor", check=False, RELAY_STORAGE_URL=wrong).stdout
    assert "problem Check RELAY_STORAGE_URL" in found
    assert list(storage.store.list("doctor/")) == []

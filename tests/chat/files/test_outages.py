import io
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from app.core.errors import StorageFailed
from app.infra.storage import store_at
from app.infra.stores.bucket import Bucket
from rig.callers import Tenant, ok
from rig.s3 import BUCKET
from rig.waiting import wait_for
from tests.chat.files.faulty_s3 import HANG, FaultyS3
from tests.chat.files.uploading import fetch, upload
from tests.checks import refusal

UNAVAILABLE = (503, "unavailable")


@pytest.fixture(scope="module")
def behind_proxy(_on_s3):
    deployment, _ = _on_s3
    with (
        FaultyS3(deployment.environment["AWS_ENDPOINT_URL"]) as s3,
        deployment.instance(AWS_ENDPOINT_URL=s3.url) as web,
    ):
        yield deployment, web, s3
        assert "Traceback" not in web.log.read_text()


@pytest.fixture
def s3(behind_proxy):
    yield behind_proxy[2]
    behind_proxy[2].mend()


@pytest.fixture
def acme(behind_proxy):
    deployment, web, _ = behind_proxy
    tenant = Tenant(web.url, deployment.admin_key)
    tenant.group("general", "ada", "bo")
    return tenant


@pytest.fixture
def bucket(s3, monkeypatch, acme):
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3.url)
    return Bucket(BUCKET, f"outside/{acme.id}")


def test_a_store_that_answers_head_and_refuses_get_gives_a_problem(s3, ada):
    notes = ok(upload(ada))
    s3.fault = lambda request: request.command == "GET" and 503

    reply = fetch(ada, notes)

    assert refusal(reply) == UNAVAILABLE
    assert s3.url not in reply.text


def test_a_download_that_fails_half_way_is_cut_short_and_can_be_resumed(s3, ada):
    film = ok(upload(ada, bytes(300_000) + b"The end"))
    s3.fault = lambda request: "=0-" not in request.headers.get("Range", "") and 403

    with pytest.raises(httpx.RemoteProtocolError):
        fetch(ada, film)
    s3.mend()
    assert fetch(ada, film, headers={"Range": "bytes=300000-"}).content == b"The end"


def test_calls_that_hang_are_given_up_and_hold_up_nobody_else(s3, acme, ada):
    bo, stuck = acme.user("bo"), ok(upload(ada))
    s3.fault = lambda request: (
        (stuck["id"] in request.path or request.headers["Content-Length"] == "5") and HANG
    )

    with ThreadPoolExecutor(26) as pool:
        waiting = [pool.submit(fetch, ada, stuck, timeout=25) for _ in range(20)]
        waiting += [pool.submit(upload, ada, b"Stuck", timeout=25) for _ in range(6)]
        wait_for(lambda: len(s3.hanging) >= 10)
        assert fetch(bo, ok(upload(bo))).content == b"Minutes"
        ada.say("general", "Still here")
        assert not any(each.done() for each in waiting)
        assert {refusal(each.result()) for each in waiting} == {UNAVAILABLE}

    s3.mend()
    assert fetch(ada, stuck).content == b"Minutes"


def test_a_store_without_bulk_delete_deletes_all_that_it_can_and_names_the_rest(s3, bucket):
    for key in ("a", "b", "held"):
        bucket.put(key, io.BytesIO(b"1"))

    def like_google(request):
        if request.command == "DELETE":
            return {"held": 403, "never": 404}.get(request.path.rpartition("/")[2])
        return request.command == "POST" and 501

    s3.fault = like_google

    assert list(bucket.delete_each(["held", "a", "never", "b"])) == ["held"]
    assert [found.key for found in bucket.list("")] == ["held"]
    with pytest.raises(StorageFailed):
        bucket.delete("held")


@pytest.mark.usefixtures("_on_s3")
def test_a_missing_bucket_or_folder_is_an_outage_and_not_a_missing_file(tmp_path):
    for url in ("s3://missing", (tmp_path / "unmounted").as_uri()):
        with pytest.raises(StorageFailed):
            store_at(url).open("notes")
    assert list(store_at("s3://missing").delete_each(["notes"])) == ["notes"]

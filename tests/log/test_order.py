"""Ids commit in order, so a reader that follows `id > cursor` skips nothing."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from rig.waiting import wait_for

EARLY = "01000000-0000-7000-8000-000000000000"
WAITING = (
    "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%relay_send%'"
)


@pytest.fixture
def open_transaction(deployment):
    with closing(deployment.connect()) as connection:
        yield connection


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("01900000-0000-7abc-8000-000000000001", "01900000-0000-7abc-8000-000000000002"),
        ("01900000-0000-7abc-bfff-ffffffffffff", "01900000-0000-7abd-8000-000000000000"),
        ("01900000-ffff-7fff-bfff-ffffffffffff", "01900001-0000-7000-8000-000000000000"),
        ("00900000-0000-7000-8000-000000000000", EARLY),
    ],
)
def test_an_id_is_the_candidate_or_else_one_past_the_head(deployment, head, expected):
    assert deployment.sql("SELECT relay_next_id(%s, %s)", head, EARLY) == [(expected,)]


def test_a_candidate_from_a_fast_clock_gets_the_databases_time(deployment):
    [(id_,)] = deployment.sql("SELECT relay_next_id(%s, %s)", EARLY, "0f" + EARLY[2:])

    assert abs(int(id_.replace("-", "")[:12], 16) / 1000 - time.time()) < 60


def test_a_send_waits_for_an_earlier_one_that_is_slow_to_commit(
    deployment, acme, ada, bo, open_transaction, listen
):
    feed = listen(bo)
    [(sender,)] = deployment.sql(
        "SELECT user_id FROM conversation_members WHERE tenant_id = %s LIMIT 1", acme.id
    )
    slow = {
        "sender": sender,
        "ref_kind": "slug",
        "ref": "general",
        "client_id": "k",
        "request_hash": "",
        "body": "Slow",
    }
    open_transaction.cursor().execute(
        "SELECT relay_send(%s, %s, %s)", (acme.id, EARLY, json.dumps([slow]))
    )

    with ThreadPoolExecutor() as pool:
        quick = pool.submit(ada.say, "general", "Quick")
        wait_for(lambda: deployment.sql(WAITING))
        open_transaction.commit()

    assert quick.result()
    assert feed.through("Quick") == ada.history("general") == ["Slow", "Quick"]


def test_a_send_that_waited_for_its_senders_removal_is_refused(
    deployment, acme, ada, open_transaction
):
    ada.say("general", "Still a member")
    cursor = open_transaction.cursor()
    cursor.execute("SELECT relay_lock(%s)", (acme.id,))
    cursor.execute("DELETE FROM conversation_members WHERE tenant_id = %s", (acme.id,))

    with ThreadPoolExecutor() as pool:
        late = pool.submit(ada.send, "general", "Too late")
        wait_for(lambda: deployment.sql(WAITING))
        open_transaction.commit()

    assert late.result().status_code == 403


def test_sends_that_wait_together_share_a_commit(deployment, acme, ada):
    with ThreadPoolExecutor(30) as pool:
        sent = list(pool.map(lambda n: ada.say("general", str(n)), range(150)))

    commits = "SELECT count(DISTINCT xmin::text) FROM messages WHERE tenant_id = %s"
    assert deployment.sql(commits, acme.id)[0][0] < len(sent)

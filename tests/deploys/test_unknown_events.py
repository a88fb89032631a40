"""While two releases serve, the older one meets events that only the newer one knows."""

import json

import redis

from app.live.replay import PAGE_SIZE
from rig.callers import Tenant, ok
from rig.receiver import Receiver
from rig.waiting import wait_for

APPEND = """
    INSERT INTO events (tenant_id, id, type, conversation_id, to_members, data)
    SELECT %s, id, 'poll:opened', %s, true, %s
    FROM relay_next_ids(relay_head(%s), relay_head(%s), %s) AS id
"""


def append_unknown(deployment, tenant, group_id, data='{"question": "Lunch?"}', count=1):
    deployment.sql(APPEND, tenant.id, group_id, data, tenant.id, tenant.id, count)


def test_feeds_pass_over_a_page_of_them_live_and_in_replay(deployment, acme, ada, bo, listen):
    start, live = bo.cursor(), listen(bo)
    ada.say("general", "Before")
    append_unknown(deployment, acme, acme.general, count=2 * PAGE_SIZE)
    ada.say("general", "After")

    for feed in (live, listen(bo, after=start), listen(ada, after=start)):
        assert feed.through("After") == ["Before", "After"]
    assert live.ended is None


def test_a_publish_with_an_unknown_type_and_more_fields_is_no_gap(deployment, acme, bo, cy, listen):
    head, feeds = bo.cursor(), [listen(bo), listen(cy)]
    [(cy_id,)] = deployment.sql(
        "SELECT id FROM users WHERE tenant_id = %s AND external_id = 'cy'", acme.id
    )
    ids = [id_ for (id_,) in deployment.sql("SELECT relay_next_ids(%s, %s, 2)", head, head)]
    # Neither is in Postgres, so the second can arrive only if the first was taken as its place.
    events = [
        [ids[0], "poll:opened", {}, acme.general, True, None, [cy_id], [], None, "more"],
        [ids[1], "message:new", {"body": "After"}, acme.general, True, None, [], [], None, "more"],
    ]

    with redis.Redis.from_url(deployment.redis.url) as client:
        payload = json.dumps([head, events, 0, "more"])
        client.publish(f"chat:0:events:{acme.id}", f"{'0' * 16}{payload}")

    assert [feed.through("After") for feed in feeds] == [["After"]] * 2


def test_an_erasure_gets_past_one_whatever_it_holds(deployment, acme, cy):
    append_unknown(deployment, acme, acme.general, json.dumps(["cy"]))

    ok(acme.delete("/users/cy"))

    wait_for(lambda: not deployment.sql("SELECT FROM erasures WHERE tenant_id = %s", acme.id))


def test_a_webhook_passes_over_one_even_if_it_has_asked_for_it(current, stack):
    web = stack.enter_context(current.instance(RELAY_WEBHOOK_ALLOW="127.0.0.1"))
    acme, receiver = Tenant(web.url, current.admin_key), stack.enter_context(Receiver())
    group = acme.group("general", "ada")
    ok(acme.post("/webhooks", {"url": receiver.url}))
    current.sql("UPDATE webhooks SET types = '{message:new,poll:opened}'")

    append_unknown(current, acme, group["id"], count=PAGE_SIZE)
    acme.user("ada").say("general", "After")

    assert receiver.bodies(through="After") == ["After"]
    assert len(receiver.events()) == 1
    assert "poll:opened" in ok(acme.get("/webhooks"))["webhooks"][0]["types"]

"""A user with hundreds of conversations is replayed by another method, with the same result."""

import pytest

from rig.callers import ok

_MORE_GROUPS = """
    WITH made AS (
        INSERT INTO conversations (tenant_id, id, kind, slug)
        SELECT %s, gen_random_uuid(), 'group', 'quiet' || n FROM generate_series(1, 250) AS n
        RETURNING tenant_id, id
    )
    INSERT INTO conversation_members (tenant_id, conversation_id, user_id, joined_event_id)
    SELECT made.tenant_id, made.id, u.id, relay_head(made.tenant_id)
    FROM made JOIN users u ON u.tenant_id = made.tenant_id AND u.external_id = 'bo'
"""


def replayed(caller, cursor):
    ids = []
    while events := (page := ok(caller.get(f"/events?wait=0&after={cursor}")))["events"]:
        ids += [event["id"] for event in events if "id" in event]
        cursor = page["cursor"]
    return ids


@pytest.mark.parametrize(
    "runs",
    [[(3, 3)], [(700, 0)], [(150, 2000), (150, 5)], [(2, 2100), (499, 1), (1, 1)]],
    ids=["a few", "more than a page", "a thin stretch", "a stretch too thin to walk"],
)
def test_joining_many_quiet_conversations_changes_nothing_in_a_replay(
    deployment, acme, ada, flood, runs
):
    acme.group("others", "ada")
    acme.group("left", "ada", "bo")
    acme.group("joined", "ada")
    start = ada.cursor()
    ada.say("joined", "Before Bo")
    for own, others in runs:
        flood("general", "ada", own)
        flood("others", "ada", others)
        ok(acme.delete("/conversations/left/members/bo"))
        ok(acme.put("/conversations/left/members/bo"))
    ok(acme.put("/conversations/joined/members/bo"))
    last = ada.say("joined", "After Bo")
    bo = acme.user("bo")
    with_few = replayed(bo, start)

    deployment.sql(_MORE_GROUPS, acme.id)

    assert replayed(bo, start) == with_few
    assert with_few[-1] == last["id"]
    assert len(with_few) > sum(own for own, _ in runs)

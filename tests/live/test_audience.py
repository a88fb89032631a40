"""Postgres says who sees an event in replay, and Python while a feed is live. They must agree."""

from collections import defaultdict
from random import Random

from app.live.audience import Audience
from app.log.events import EVERYONE, Event, encode
from rig.callers import ok
from tests.chance import SEED

NAMES = ["ada", "bo", "cy", "di", "ed"]
APPEND = """
    SELECT relay_append(
        %s, %s, 'conversation:updated', %s, to_members => %s, to_user => %s,
        among => %s::uuid[], data => '{}')
"""
MEMBERS = "SELECT user_id, conversation_id FROM conversation_members WHERE tenant_id = %s"
JOIN_WITH = """
    UPDATE conversation_members SET joined_event_id = %s WHERE user_id = %s AND conversation_id = %s
"""


class Collector:
    """Stands where a feed does, and keeps the ids of what it is given."""

    def __init__(self):
        self.ids, self.outlet = [], None

    def deliver(self, parcel):
        self.ids += [event.id for event in parcel.events]


def random_event(random, id_, groups, joined):
    group, user = random.choice(groups), random.choice(list(joined))
    some_groups = random.sample(groups, random.randrange(3))
    # An event goes to the members and to one user only when that user is leaving.
    leaver = None if group in joined[user] else user
    to_members, to_user, among = random.choice(
        [
            (True, None, None),
            (True, leaver, None),
            (False, user, None),
            (False, EVERYONE, None),
            (False, EVERYONE, some_groups),
            (False, None, None),
        ]
    )
    return Event(id_, "conversation:updated", encode({}), group, to_members, to_user, among=among)


def test_replay_the_ring_and_the_hub_give_each_user_the_same_events(deployment, acme):
    random, sql = Random(SEED), deployment.sql
    callers = {name: acme.user(name) for name in NAMES}
    groups = [acme.group(f"g{n}", *random.sample(NAMES, 3))["id"] for n in range(4)]
    start = callers["ada"].cursor()
    ids = [id_ for (id_,) in sql("SELECT relay_next_ids(%s, %s, 150)", start, start)]
    users = dict(sql("SELECT id, external_id FROM users WHERE tenant_id = %s", acme.id))
    joined = {user: {} for user in users}
    for user, group in sql(MEMBERS, acme.id):
        joined[user][group] = start
    log = [random_event(random, id_, groups, joined) for id_ in ids]
    joins = defaultdict(list)
    for user, memberships in joined.items():
        for group in memberships.keys() & groups:
            event = random.choice([e for e in log if e.conversation_id == group and e.to_members])
            memberships[group] = event.id
            joins[event.id].append(user)
            sql(JOIN_WITH, event.id, user, group)
    sql(
        ";".join([APPEND] * len(log)),
        *(
            value
            for e in log
            for value in (acme.id, e.id, e.conversation_id, e.to_members, e.to_user, e.among)
        ),
    )

    caught_up, live, heard = Audience(), Audience(), {user: Collector() for user in users}
    for user in users:
        caught_up.admit(user, joined[user], [])
        live.admit(user, {}, [])
        live.set_feeds(live.readers[user], [heard[user]])
    for event in log:
        event.joins = joins[event.id]
        live.deliver([event])
        for user, reader in live.readers.items():
            assert (event.id in heard[user].ids) == reader.sees(event)

    for user, name in users.items():
        page = ok(callers[name].get(f"/events?after={start}&wait=0"))
        replayed = [event["id"] for event in page["events"] if "id" in event]
        assert 0 < len(replayed) < len(log)
        assert [event.id for event in filter(caught_up.readers[user].sees, log)] == replayed

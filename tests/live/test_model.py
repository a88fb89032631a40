"""Random histories of sends, retries, joins, leaves and reconnects, against a simple model."""

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from rig.callers import Tenant, ok
from tests.chance import SEED

NAMES, SLUGS = ["ada", "bo", "cy"], ["red", "blue"]
names, slugs, sides = st.sampled_from(NAMES), st.sampled_from(SLUGS), st.integers(0, 1)


class Model:
    """The log is a list, and a user's feed is the part of it that they were there for."""

    def __init__(self):
        self.log = []  # (conversation, label, the user it is also addressed to)
        self.joined = {slug: {"ada": 0} for slug in SLUGS} | {"sync": dict.fromkeys(NAMES, 0)}
        self.history = {slug: [] for slug in SLUGS}
        self.keys = {}

    def missed(self, name, since):
        return [
            label
            for place, (slug, label, addressee) in enumerate(self.log)
            if place >= since
            and (addressee == name or place >= self.joined[slug].get(name, len(self.log)))
        ]


class Chat(RuleBasedStateMachine):
    def __init__(self, admin_key, urls):
        super().__init__()
        self.urls, self.model = urls, Model()
        self.tenant = Tenant(urls[0], admin_key)
        for slug, members in self.model.joined.items():
            self.tenant.group(slug, *members)
        self.users = {name: self.tenant.user(name) for name in NAMES}
        self.feeds = {}
        self.away = dict.fromkeys(NAMES, (self.tenant.cursor(), 0))

    def append(self, slug, label, addressee=None):
        """Open feeds must get it now if they are meant to; `settle` shows that the rest did not."""
        self.model.log.append((slug, label, addressee))
        for name, feed in self.feeds.items():
            if name == addressee or name in self.model.joined[slug]:
                assert feed.through(label) == [label]

    @rule(
        name=names,
        slug=slugs,
        key=st.sampled_from("abcdef"),
        text=st.sampled_from("xy"),
        side=sides,
    )
    def send(self, name, slug, key, text, side):
        body = f"{name} {key} {text}"
        reply = self.users[name].via(self.urls[side]).send(slug, body, key=key)
        if earlier := self.model.keys.get((name, key)):
            assert reply.status_code == (200 if earlier == (slug, text) else 422)
        elif name not in self.model.joined[slug]:
            assert reply.status_code == 403
        else:
            assert reply.status_code == 201
            self.model.keys[name, key] = (slug, text)
            self.model.history[slug].append(body)
            self.append(slug, body)

    @precondition(lambda self: self.model.keys)
    @rule(pick=st.integers(0, 99), side=sides)
    def retry(self, pick, side):
        (name, key), (slug, text) = list(self.model.keys.items())[pick % len(self.model.keys)]
        self.send(name, slug, key, text, side)

    @rule(name=names, slug=slugs)
    def join_or_leave(self, name, slug):
        members, path = self.model.joined[slug], f"/conversations/{slug}/members/{name}"
        if members.pop(name, None) is None:
            ok(self.tenant.put(path))
            members[name] = len(self.model.log)
            self.append(slug, "member:added")
        else:
            ok(self.users[name].delete(path))
            self.append(slug, "member:removed", name)

    @rule(name=names, transport=st.sampled_from(["sse", "poll"]), side=sides)
    def connect_or_hang_up(self, name, transport, side):
        if feed := self.feeds.pop(name, None):
            feed.close()
            self.away[name] = (feed.cursor, len(self.model.log))
            return
        cursor, place = self.away.pop(name)
        marker = self.settle()
        self.feeds[name] = self.users[name].via(self.urls[side]).feed(transport, after=cursor)
        assert self.feeds[name].through(marker) == self.model.missed(name, place)

    @rule(name=names, slug=slugs)
    def read_history(self, name, slug):
        if name in self.model.joined[slug]:
            assert self.users[name].history(slug) == self.model.history[slug]
        else:
            assert self.users[name].get(f"/conversations/{slug}/messages").status_code == 403

    def settle(self):
        marker = f"marker {len(self.model.log)}"
        self.users["ada"].say("sync", marker)
        self.append("sync", marker)
        return marker

    def teardown(self):
        try:
            for name in list(self.away):
                self.connect_or_hang_up(name, "sse", 1)
            self.settle()
        finally:
            for feed in self.feeds.values():
                feed.close()


def test_relay_agrees_with_a_simple_model(deployment, web, other_web):
    machine = seed(SEED)(lambda: Chat(deployment.admin_key, [web.url, other_web.url]))

    run_state_machine_as_test(
        machine,
        settings=settings(
            max_examples=20,
            stateful_step_count=40,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )

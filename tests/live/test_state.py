"""Random edits, deletes, reactions, replies, mentions and metadata, with readers coming and going.

Two things must hold: fetched state is what a simple model says, and any older state plus the
events since is the same, both in the chat page's inbox and by the rules that the docs give.
"""

from collections import Counter

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from rig.callers import Tenant, ok
from tests.chance import SEED
from tests.live.mirror import Mirror
from tests.live.page_inbox import PageInbox, node

NAMES = ["ada", "bo", "cy"]
MESSAGES = "/conversations/general/messages"
names, sides = st.sampled_from(NAMES), st.integers(0, 1)
picks = st.integers(1, 4)  # counted from the newest, so that changes meet on the same messages
mentions = st.lists(names, max_size=2, unique=True)
metadata = st.sampled_from([None, {"n": 1}, {"n": 2}])
types_applied = Counter()


class Chat(RuleBasedStateMachine):
    def __init__(self, admin_key, urls, ask_node):
        super().__init__()
        self.urls, self.tenant = urls, Tenant(urls[0], admin_key)
        self.tenant.group("general", *NAMES)
        self.tenant.group("sync", *NAMES)
        self.users = {name: self.tenant.user(name).via(urls[name == "bo"]) for name in NAMES}
        self.model, self.requests, self.reactions = [], [], set()
        self.feeds = {}
        self.send("ada", ["bo"], None, None)
        self.mirrors = {name: Mirror(user) for name, user in self.users.items()}
        self.from_the_start = Mirror(self.users["cy"])
        self.connect_or_hang_up("ada", "sse", 0)
        self.prompt_inbox = PageInbox(ask_node, self.users["bo"])
        self.late_inboxes = {name: PageInbox(ask_node, user) for name, user in self.users.items()}

    @invariant()
    def a_page_that_hears_each_event_at_once_is_right(self):
        """A late one would hide a wrong sum, since a later event often makes it fetch the entry."""
        self.prompt_inbox.check()

    def pick(self, back):
        return self.model[-min(back, len(self.model))]

    def is_taken(self, message, reply):
        assert reply.status_code in ((409,) if message["body"] is None else (200, 201))
        return reply.is_success

    @rule(name=names, mentioned=mentions, metadata=metadata, parent=st.none() | picks)
    def send(self, name, mentioned, metadata, parent):
        draft = {"body": text(mentioned), "metadata": metadata}
        parent = parent and self.pick(parent)
        request = {**draft, "clientId": str(len(self.model)), "replyTo": parent and parent["id"]}
        reply = self.users[name].post(MESSAGES, request)
        if parent is None or self.is_taken(parent, reply):
            root = parent and (parent["replyTo"] or parent["id"])
            known = {"id": ok(reply)["id"], "senderId": name, "replyTo": root}
            self.model.append({**draft, **known, "mentions": mentioned})
            self.requests.append(request)

    @rule(back=picks)
    def retry(self, back):
        message = self.pick(back)
        request = self.requests[self.model.index(message)]
        reply = self.users[message["senderId"]].post(MESSAGES, request)
        assert (reply.status_code, reply.json()["body"]) == (200, message["body"])

    @rule(back=picks, mentioned=mentions, metadata=metadata)
    def edit(self, back, mentioned, metadata):
        message, change = self.pick(back), {"body": text(mentioned), "metadata": metadata}
        reply = self.users[message["senderId"]].patch(f"/messages/{message['id']}", change)
        if self.is_taken(message, reply):
            message.update(change, mentions=mentioned)

    @rule(back=picks, by_backend=st.booleans())
    def delete(self, back, by_backend):
        message = self.pick(back)
        caller = self.tenant if by_backend else self.users[message["senderId"]]
        if self.is_taken(message, caller.delete(f"/messages/{message['id']}")):
            message.update(body=None, metadata=None, mentions=[])
            self.reactions = {each for each in self.reactions if each[0] != message["id"]}
            if all(each["body"] is None for each in self.model[-2:]):
                self.send("bo", ["cy"], None, None)  # or most later steps would be refused

    @rule(back=picks, people=st.lists(names, min_size=1, max_size=3), emoji=st.sampled_from("👍🎉"))
    def toggle_reactions(self, back, people, emoji):
        message = self.pick(back)
        for name in people:
            reaction = (message["id"], name, emoji)
            method = "DELETE" if reaction in self.reactions else "PUT"
            reply = self.users[name].request(method, f"/messages/{reaction[0]}/reactions/{emoji}")
            if self.is_taken(message, reply):
                self.reactions ^= {reaction}

    @rule(name=names, back=picks)
    def mark_read(self, name, back):
        ok(
            self.users[name].put(
                "/conversations/general/read", {"messageId": self.pick(back)["id"]}
            )
        )

    @rule(metadata=metadata)
    def relabel(self, metadata):
        ok(self.tenant.patch("/conversations/general", {"metadata": metadata}))

    @rule(name=st.sampled_from(["bo", "cy"]))
    def leave_and_rejoin(self, name):
        """A new member fetches their state, and has older messages that were never unread."""
        self.hang_up(name)
        ok(self.tenant.delete(f"/conversations/general/members/{name}"))
        ok(self.tenant.put(f"/conversations/general/members/{name}"))
        self.mirrors[name] = Mirror(self.users[name])
        if name == "cy":
            self.from_the_start = Mirror(self.users[name])

    @rule(name=names, transport=st.sampled_from(["sse", "poll"]), side=sides)
    def connect_or_hang_up(self, name, transport, side):
        if name in self.feeds:
            self.hang_up(name)
        else:
            user = self.users[name].via(self.urls[side])
            self.feeds[name] = user.feed(transport, after=self.mirrors[name].cursor)

    def hang_up(self, name):
        if feed := self.feeds.pop(name, None):
            with feed:
                self.late_inboxes[name].check()
                self.check(self.mirrors[name], feed)

    def check(self, mirror, feed):
        marker = self.users["ada"].say("sync", "Marker")
        for event in feed.until(lambda event: event.get("id") == marker["id"]):
            if event.get("id") and event["type"] not in ("ready", "ping"):
                mirror.apply(event)
                types_applied[event["type"]] += 1
        fresh = Mirror(mirror.user)
        assert mirror.state() == fresh.state()
        for message in self.model:
            id_, reactions = message["id"], [r for r in self.reactions if r[0] == message["id"]]
            replies = [each for each in self.model if each["replyTo"] == id_ and each["body"]]
            counts = {"replyCount": len(replies), "reactions": Counter(r[2] for r in reactions)}
            assert fresh.messages[id_] == fresh.messages[id_] | message | counts
        own = {(id_, emoji) for id_, name, emoji in self.reactions if name == mirror.user.id}
        assert fresh.own_reactions == own

    def teardown(self):
        try:
            for name in NAMES:
                if name not in self.feeds:
                    self.connect_or_hang_up(name, "poll", 1)
                self.hang_up(name)
            with self.users["cy"].feed(after=self.from_the_start.cursor) as feed:
                self.check(self.from_the_start, feed)
        finally:
            for feed in self.feeds.values():
                feed.close()


def text(mentioned):
    return " ".join(["Hi", *(f"@{name}" for name in mentioned)])


def test_old_state_plus_events_equals_freshly_fetched_state(deployment, web, other_web, stack):
    ask_node = stack.enter_context(node())
    machine = seed(SEED)(lambda: Chat(deployment.admin_key, [web.url, other_web.url], ask_node))

    run_state_machine_as_test(
        machine,
        settings=settings(
            max_examples=12,
            stateful_step_count=40,
            deadline=None,
            database=None,
            phases=[Phase.generate],  # shrinking against real servers takes minutes
            suppress_health_check=list(HealthCheck),
        ),
    )

    changes = ["message:updated", "message:deleted", "reaction:added", "reaction:removed"]
    assert all(types_applied[type_] for type_ in [*changes, "read:updated"])

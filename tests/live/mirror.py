"""A client's state, kept from events alone by the rules in docs/messages.md."""

from rig.callers import ok

# What a message leaves out while it is empty.
EMPTY = {"replyCount": 0, "mentions": [], "reactions": {}, "metadata": None}


class Mirror:
    """The inbox and the histories are kept apart, since a client may hold only the first."""

    def __init__(self, user):
        self.user = user
        self.inbox, self.messages, self.own_reactions = {}, {}, set()
        page = ok(user.get("/conversations"))
        self.cursor = page["eventCursor"]
        for entry in page["conversations"]:
            self.inbox[entry["id"]] = {
                "metadata": entry["metadata"],
                "lastMessage": entry["lastMessage"] and _preview(entry["lastMessage"]),
                "readThrough": max(entry["lastReadMessageId"] or "", entry["joinedEventId"]),
                "unreadCount": entry["unreadCount"],
                "mentionIds": set(entry["mentionIds"]),
            }
            assert entry["mentionCount"] == len(entry["mentionIds"])
            for message in user.messages(entry["id"]):
                own = message.pop("myReactions", ())
                self.own_reactions.update((message["id"], emoji) for emoji in own)
                self.messages[message["id"]] = EMPTY | message

    def state(self):
        return {"inbox": self.inbox, "messages": self.messages, "own": self.own_reactions}

    def apply(self, event):
        type_, data = event["type"], event["data"]
        self.cursor = event["id"]
        if type_.startswith("message:"):
            self._count(type_, data)
            self._keep(dict(data))
        elif type_.startswith("reaction:"):
            self._react(type_, data)
        elif type_ == "conversation:updated":
            self.inbox[data["id"]]["metadata"] = data["metadata"]
        elif type_ == "read:updated" and data["userId"] == self.user.id:
            entry = self.inbox[data["conversationId"]]
            entry["readThrough"] = max(entry["readThrough"], data["messageId"])
            entry["unreadCount"] = data.get("unreadCount", 0)
            entry["mentionIds"] = {id_ for id_ in entry["mentionIds"] if id_ > data["messageId"]}

    def _count(self, type_, message):
        entry = self.inbox[message["conversationId"]]
        if entry["lastMessage"] is None or message["id"] >= entry["lastMessage"]["id"]:
            entry["lastMessage"] = _preview(message)
        if message["senderId"] != self.user.id and message["id"] > entry["readThrough"]:
            entry["unreadCount"] += {"message:new": 1, "message:deleted": -1}.get(type_, 0)
            entry["mentionIds"].discard(message["id"])
            if self.user.id in message.get("mentions", ()):
                entry["mentionIds"].add(message["id"])

    def _keep(self, message):
        if message["replyTo"]:
            self.messages[message["replyTo"]]["replyCount"] = message.pop("rootReplyCount")
        if message["deletedAt"]:
            self.own_reactions = {own for own in self.own_reactions if own[0] != message["id"]}
        self.messages[message["id"]] = EMPTY | message

    def _react(self, type_, reaction):
        message, emoji = self.messages[reaction["messageId"]], reaction["emoji"]
        counts = message["reactions"] | {emoji: reaction["count"]}
        message["reactions"] = {each: count for each, count in counts.items() if count}
        if reaction["userId"] == self.user.id:
            self.own_reactions.discard((message["id"], emoji))
            if type_ == "reaction:added":
                self.own_reactions.add((message["id"], emoji))


def _preview(message):
    return {name: message[name] for name in ("id", "body", "editedAt", "deletedAt")}

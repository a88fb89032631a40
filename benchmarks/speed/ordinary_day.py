"""Direct messages spread over many quiet tenants, with or without a read mark after each."""

import itertools
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rig.callers import Caller, Tenant, ok
from rig.load import Load, Senders, body, now, request

from .servers import PAIRS, PlainFlask, Relay, Server, credentials, send_to_relay
from .workloads import CLIENTS, Figures, timed_sends

_TENANTS = 50


class _Person(NamedTuple):
    tenant: Tenant
    number: int

    @property
    def peer(self) -> "_Person":
        return _Person(self.tenant, self.number ^ 1)


def sends(server: Server) -> Figures:
    if isinstance(server, Relay):
        return _chat(server, marks_read=False)
    assert isinstance(server, PlainFlask)
    chance, numbers = random.Random(1), itertools.count()

    def requests(end: float) -> Iterator[tuple[int, bytes]]:
        while now() < end:
            user, number = chance.randrange(2 * PAIRS), next(numbers)
            yield number, server.send(user, body(number), f"pair{user // 2}")

    figures = timed_sends(
        server, lambda load, end: Senders(load, [requests(end) for _ in range(CLIENTS)])
    )
    assert server.count_stored() == next(numbers)
    return figures


def sends_and_read_marks(server: Server) -> Figures:
    assert isinstance(server, Relay)
    return _chat(server, marks_read=True)


def _chat(relay: Relay, *, marks_read: bool) -> Figures:
    tenants = [Tenant(relay.web.url, relay.deployment.admin_key) for _ in range(_TENANTS)]
    numbers = range(2 * PAIRS // _TENANTS)
    for tenant in tenants:
        tenant.group("everyone", *(f"u{number}" for number in numbers))  # which creates them
    people = [_Person(tenant, number) for number in numbers for tenant in tenants]
    with Load(relay.port) as load:  # everyone has talked before
        greetings = [(0, _send(person, "Hello")) for person in people]
        greeting = Senders(load, [iter(greetings[start::8]) for start in range(8)])
        load.run(lambda: not greeting.running)
    cursors = {tenant: tenant.cursor() for tenant in tenants}
    chance = random.Random(1)
    senders: list[_Person] = []  # of each message

    def requests(end: float) -> Iterator[tuple[int, bytes]]:
        while now() < end:
            senders.append(chance.choice(people))
            yield len(senders) - 1, _send(senders[-1], body(len(senders) - 1))

    def mark_read(number: int, reply: bytes) -> bytes:
        message, reader = json.loads(reply), senders[number].peer
        path = f"/v1/conversations/{message['conversationId']}/read"
        mark = json.dumps({"messageId": message["id"]}).encode()
        return request(path, credentials(*reader), mark, "PUT")

    def start(load: Load, end: float) -> Senders:
        own = [requests(end) for _ in range(CLIENTS)]
        return Senders(load, own, then=mark_read if marks_read else None)

    figures = timed_sends(relay, start)
    sent_to = defaultdict(list)
    for number, sender in enumerate(senders):
        sent_to[sender.peer].append(body(number))
    for reader, bodies in sent_to.items():
        _check_feed(reader, cursors[reader.tenant], bodies, has_read=marks_read)
    return figures


def _send(person: _Person, text: str) -> bytes:
    return send_to_relay(*person, f"@u{person.peer.number}", text)


def _check_feed(reader: _Person, cursor: str, bodies: list[str], *, has_read: bool) -> None:
    caller, own_id = Caller(reader.tenant.url, "", credentials(*reader)), f"u{reader.number}"
    events = ok(caller.get("/events", params={"after": cursor, "wait": 0}))["events"]
    received = [
        event["data"]
        for event in events
        if event["type"] == "message:new" and event["data"]["senderId"] != own_id
    ]
    assert sorted(message["body"] for message in received) == sorted(bodies), "lost or doubled"
    assert all(bool(message["readAt"]) == has_read for message in received)

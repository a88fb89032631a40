"""Clients that come and go for a long time, and all at once."""

import itertools
import random
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from rig.callers import http
from rig.load import Load, PollReader, Senders, StreamReader, body, now, request
from rig.meters import percentile

from ..speed.servers import MEMBERS, Relay, credentials

_SOAK_MINUTES = 10


def soak(relay: Relay) -> Iterator[str]:
    """300 clients of 1,000 users, 20 replaced each second, and 10 messages a second."""
    relay.web.stop()
    relay.web.command[-1] = f"{__package__}.counted:app"
    relay.web.start()
    [worker], chance = relay.web.workers(), random.Random(1)

    with Load(relay.port) as load:
        clients: list[StreamReader | PollReader] = []

        def churn() -> None:
            user = chance.randrange(MEMBERS)
            if chance.random() < 0.9:
                clients.append(StreamReader(load, relay.stream(user)))
            else:
                clients.append(PollReader(load, partial(relay.poll, user)))
            if len(clients) > 300:
                load.disconnect(clients.pop(chance.randrange(len(clients))).socket)
            load.later(0.05, churn)

        def sample(label: str) -> str:
            greenlets = http.get(f"{relay.web.url}/greenlets").text
            return (
                f"{label:10}{worker.memory_info().rss / 2**20:6.1f} MiB, {worker.num_fds()} open "
                f"files, {greenlets} greenlets, {load.marks:,} deliveries"
            )

        yield sample("At start")
        churn()
        Senders(load, [((n, relay.send(n % MEMBERS, body(n))) for n in itertools.count())], gap=0.1)
        for minute in range(1, _SOAK_MINUTES + 1):
            load.run_for(60)
            yield sample(f"Minute {minute}")
    assert '"level":"error"' not in relay.web.log.read_text()


def reconnect_storm(relay: Relay) -> Iterator[str]:
    """2,000 clients return to a process that has just started."""
    relay.tenant.group("all", *(f"u{n}" for n in range(2000)))
    for missed in (1, 20):
        yield f"Having missed {missed}: {_return_at_once(relay, missed)}"


def _return_at_once(relay: Relay, missed: int) -> str:
    sender, cursor = relay.tenant.user("u0"), relay.tenant.cursor()
    for number in range(missed):
        sender.say("all", body(number))
    relay.web.stop()
    relay.web.start()
    statuses: Counter[int] = Counter()
    served: list[StreamReader] = []

    with Load(relay.port) as load:

        def connect(user: int) -> None:
            opening = request(f"/v1/stream?after={cursor}", credentials(relay.tenant, user))
            load.later(0.1, partial(look, user, StreamReader(load, opening)))

        def look(user: int, reader: StreamReader) -> None:
            if not reader.received:
                load.later(0.1, partial(look, user, reader))
                return
            head = reader.received[0][1]
            statuses[int(head[9:12])] += 1
            if wait := re.search(rb"Retry-After: (\d+)", head):
                load.disconnect(reader.socket)
                load.later(int(wait[1]) * random.uniform(1, 2), partial(connect, user))
            else:
                served.append(reader)

        started = now()
        for user in range(2000):
            connect(user)
        sending = Senders(load, [iter([(0, relay.send(0, "meanwhile")) for _ in range(30)])], 0.1)
        load.run(lambda: len(served) == 2000 and not sending.running)
        assert set(statuses) <= {200, 503}, statuses
        load.run(lambda: load.marks >= missed * 2000)
    arrivals = [list(reader.arrivals()) for reader in served]
    assert all([number for number, _ in own] == list(range(missed)) for own in arrivals)
    times = [own[-1][1] - started for own in arrivals]
    return (
        f"all 2,000 caught up in {max(times):.1f} s (p99 {percentile(times, 0.99):.1f} s); "
        f"replies by status: {dict(statuses)}; "
        f"slowest send meanwhile: {max(sending.latencies):.1f} s"
    )

"""Many feeds on one worker."""

import itertools
import random
from collections.abc import Iterator
from functools import partial

from prometheus_client.parser import text_string_to_metric_families

from rig.callers import Tenant, http, ok
from rig.load import Load, Senders, StreamReader, body, now, request
from rig.meters import Stopwatch, family, memory_bytes, percentile

from ..speed.servers import MEMBERS, Relay, credentials, send_to_relay
from ..speed.workloads import broadcast, open_polls, open_streams, ramp_up


def connections(relay: Relay) -> Iterator[str]:
    with Load(relay.port) as load:
        broadcast(relay, load, open_streams(relay, load), count=200, senders=8)
        ports = relay.web.remote_ports()
    servers = (relay.deployment.postgres, relay.deployment.redis)
    postgres, redis = (ports.count(server.port) for server in servers)
    yield f"1,000 streams use {postgres} Postgres and {redis} Redis connections"


def idle(relay: Relay) -> Iterator[str]:
    with Load(relay.port) as load:
        readers = ramp_up(load, range(10_000), lambda user: StreamReader(load, relay.stream(user)))
        load.run_for(5)
        for reader in readers:
            reader.received.clear()
        watch = Stopwatch(relay.processes)
        load.run_for(60)  # four heartbeats, and two refreshes of presence
        watch.stop()
        assert all(len(reader.received) >= 3 for reader in readers)
        assert not any(b"presence" in data for reader in readers for _, data in reader.received)
        megabytes = memory_bytes(family(relay.pid)) / 2**20
        figures = broadcast(relay, load, readers[:MEMBERS], count=50, senders=1, gap=0.1)
    share = watch.cpu_seconds / watch.seconds
    yield f"10,000 idle streams: {share:.1%} of a core, {megabytes:.0f} MiB"
    yield f"  and 10 messages a second to 1,000 of them: p99 {figures['p99']:.0f} ms"


def polls(relay: Relay) -> Iterator[str]:
    with Load(relay.port) as load:
        readers = open_polls(relay, load)
        replays = _replays(relay)
        figures = broadcast(relay, load, readers, count=150, senders=10, gap=1)
    yield (
        f"1,000 long-polls, 10 messages a second: {figures['rate']:,.0f} deliveries a second, "
        f"p99 {figures['p99']:.0f} ms, {figures['cpu']:.0f} µs each, "
        f"{_replays(relay) - replays:.0f} replay queries"
    )


def ordinary_chat(relay: Relay) -> Iterator[str]:
    """50 tenants, each with 50 direct conversations."""
    tenants = [Tenant(relay.web.url, relay.deployment.admin_key) for _ in range(50)]
    for tenant, pair in itertools.product(tenants, range(50)):
        members = [f"u{2 * pair}", f"u{2 * pair + 1}"]
        ok(tenant.post("/conversations", {"kind": "direct", "memberIds": members}))
    people = [(tenant, user) for user in range(100) for tenant in tenants]
    chance = random.Random(1)

    with Load(relay.port) as load:

        def connect(index: int) -> StreamReader:
            return StreamReader(load, request("/v1/stream", credentials(*people[index])))

        def chat(talking: int, count: int, gap: float) -> str:
            load.run_for(2.5)
            load.marks = 0
            for reader in readers:
                reader.received.clear()
            sends = [
                (number, send_to_relay(tenant, user, f"@u{user ^ 1}", body(number)))
                for number, (tenant, user) in enumerate(chance.choices(people[:talking], k=count))
            ]
            watch = Stopwatch(relay.processes)
            sending = Senders(load, [iter(sends[start::20]) for start in range(20)], gap)
            load.run(lambda: load.marks >= 2 * count)
            watch.stop()
            arrivals = [arrival for reader in readers for arrival in reader.arrivals()]
            assert sorted(number for number, _ in arrivals) == sorted(2 * [*range(count)])
            p99 = percentile([at - sending.sent_at[number] for number, at in arrivals], 0.99)
            return (
                f"{talking:,} users talking, {len(readers):,} streams: "
                f"{count / watch.seconds:,.0f} messages a second, p99 {p99 * 1000:.0f} ms, "
                f"{watch.cpu_seconds / count * 1e6:.0f} µs each"
            )

        readers = ramp_up(load, range(100), connect)
        yield chat(100, 5000, gap=0.04)
        readers += ramp_up(load, range(100, len(people)), connect)
        yield chat(100, 5000, gap=0.04)
        yield chat(len(people), 10_000, gap=0)


def presence_storm(relay: Relay) -> Iterator[str]:
    with Load(relay.port) as load:
        readers: list[StreamReader] = []

        def connect(user: int) -> None:
            readers.append(StreamReader(load, relay.stream(user)))

        started = now()
        for user in range(2000):
            load.later(user / 210, partial(connect, user))
        load.run(lambda: len(readers) == 2000 and all(reader.received for reader in readers))
        seconds = now() - started
        load.run_for(3)
    assert all(reader.received[0][1].startswith(b"HTTP/1.1 200") for reader in readers)
    frames = [
        [at for at, data in reader.received for _ in range(data.count(b"event: presence:changed"))]
        for reader in readers
    ]
    closest = min(b - a for times in frames for a, b in itertools.pairwise(times))
    assert b'"u1999"' in b"".join(data for _, data in readers[0].received)
    yield (
        f"2,000 users connected in {seconds:.1f} s: at most {max(map(len, frames))} presence "
        f"frames a feed, the closest two {closest:.2f} s apart"
    )


def presence_delays(relay: Relay) -> Iterator[str]:
    with relay.deployment.instance() as other, relay.tenant.user("watcher").feed() as watcher:

        def seconds_until(state: str, user: str) -> float:
            started = now()
            watcher.until(lambda event: user in event["data"].get(state, ()), 150)
            return now() - started

        online = []
        for user in ("u1", "u2", "u3", "u4", "u5"):
            feed = relay.tenant.user(user).via(other.url).feed()
            online.append(seconds_until("online", user))
            feed.close()
        yield f"Online shows within {max(online):.1f} s"
        yield f"Offline shows {seconds_until('offline', 'u5'):.1f} s after the last device leaves"
        with relay.tenant.user("u6").via(other.url).feed():
            seconds_until("online", "u6")
            other.kill()
        yield f"Offline shows {seconds_until('offline', 'u6'):.0f} s after a process is killed"


def _replays(relay: Relay) -> float:
    key = {"Authorization": f"Bearer {relay.deployment.admin_key}"}
    families = text_string_to_metric_families(
        http.get(f"{relay.web.url}/metrics", headers=key).text
    )
    return next(
        sample.value
        for family_ in families
        for sample in family_.samples
        if sample.name == "relay_replay_pages_total"
    )

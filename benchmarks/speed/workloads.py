"""The loads that every server gets. Each checks that nothing was lost."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from rig.load import Load, PollReader, Reader, Senders, StreamReader, body, now
from rig.meters import Stopwatch, family, memory_bytes, percentile

from .servers import MEMBERS, Server

Figures: TypeAlias = dict[str, float]
R = TypeVar("R", bound=Reader)

CLIENTS = 32
_SEND_SECONDS = 5


def sends(server: Server) -> Figures:
    numbers = itertools.count()

    def requests(user: int, end: float) -> Iterator[tuple[int, bytes]]:
        while now() < end:
            yield (number := next(numbers)), server.send(user, body(number))

    figures = timed_sends(
        server, lambda load, end: Senders(load, [requests(user, end) for user in range(CLIENTS)])
    )
    assert server.count_stored() == next(numbers)
    return figures


def timed_sends(server: Server, start: Callable[[Load, float], Senders]) -> Figures:
    """`start` sets senders going until the time that it is given."""
    with Load(server.port) as load:
        for seconds in (1, _SEND_SECONDS):  # the first warms up
            watch = Stopwatch(server.processes)
            senders = start(load, now() + seconds)
            load.run(lambda: not senders.running)  # noqa: B023
            watch.stop()
    return {
        "rate": len(senders.latencies) / watch.seconds,
        "p99": percentile(senders.latencies, 0.99) * 1000,
        "generator": watch.generator_share,
        "stolen": watch.stolen_share,
    }


def slow_commit_sends(server: Server) -> Figures:
    def configure(delay: int) -> None:
        for setting in (f"commit_delay = {delay}", "commit_siblings = 0"):
            server.deployment.sql(f"ALTER SYSTEM SET {setting}")
        server.deployment.sql("SELECT pg_reload_conf()")

    configure(2000)
    try:
        return sends(server)
    finally:
        configure(0)


def burst(server: Server) -> Figures:
    with Load(server.port) as load:
        return broadcast(server, load, open_streams(server, load), count=200, senders=8)


def steady(server: Server) -> Figures:
    with Load(server.port) as load:
        return broadcast(server, load, open_streams(server, load), count=100, senders=1, gap=0.1)


def polls(server: Server) -> Figures:
    with Load(server.port) as load:
        return broadcast(server, load, open_polls(server, load), count=15, senders=1, gap=1)


def polls_on_own_core(server: Server) -> Figures:
    """Linux tends to wake the load generator on the core of the server that wrote to it.

    It then reads its replies at half speed if the server is still busy, as no real client would.
    """
    cores = os.sched_getaffinity(0)
    for process in family(server.pid):
        process.cpu_affinity([max(cores)])
    os.sched_setaffinity(0, {min(cores)})
    try:
        return polls(server)
    finally:
        os.sched_setaffinity(0, cores)


def idle_memory(server: Server) -> Figures:
    with Load(server.port) as load:
        open_streams(server, load, range(50))  # so that what is loaded once is not counted
        before = memory_bytes(family(server.pid))
        readers = open_streams(server, load, range(50, MEMBERS))
        return {"memory": (memory_bytes(family(server.pid)) - before) / len(readers) / 1024}


def broadcast(
    server: Server,
    load: Load,
    readers: Sequence[Reader],
    *,
    count: int,
    senders: int,
    gap: float = 0,
) -> Figures:
    requests = [
        iter([(number, server.send(user, body(number))) for number in range(user, count, senders)])
        for user in range(senders)
    ]
    watch = Stopwatch(server.processes)
    sending = Senders(load, requests, gap)
    load.run(lambda: load.marks >= count * len(readers) and not sending.running)
    watch.stop()

    delays = []
    for reader in readers:
        arrivals = list(reader.arrivals())
        assert sorted(number for number, _ in arrivals) == list(range(count)), "lost or doubled"
        delays += [at - sending.sent_at[number] for number, at in arrivals]
    return {
        "rate": len(delays) / watch.seconds,
        "p99": percentile(delays, 0.99) * 1000,
        "cpu": watch.cpu_seconds / len(delays) * 1e6,
        "generator": watch.generator_share,
        "stolen": watch.stolen_share,
    }


def open_streams(server: Server, load: Load, users: range = range(MEMBERS)) -> list[StreamReader]:
    readers = ramp_up(
        load,
        users,
        lambda user: StreamReader(load, server.stream(user)),
        server.answers_streams_at_once,
    )
    warm_up(server, load, readers)
    return readers


def open_polls(server: Server, load: Load) -> list[PollReader]:
    readers = ramp_up(
        load,
        range(MEMBERS),
        lambda user: PollReader(load, partial(server.poll, user)),
        server.answers_polls_at_once,
    )
    warm_up(server, load, readers)
    return readers


def ramp_up(load: Load, users: range, connect: Callable[[int], R], answers: bool = True) -> list[R]:
    readers: list[R] = []
    for start in range(0, len(users), 50):
        batch = [connect(user) for user in users[start : start + 50]]
        if answers:
            load.run(lambda: all(reader.received for reader in batch))  # noqa: B023
            assert not any(reader.received[0][1].startswith(b"HTTP/1.1 5") for reader in batch)
        else:
            load.run_for(0.2)
        readers += batch
    return readers


def warm_up(server: Server, load: Load, readers: Sequence[Reader]) -> None:
    """Returns when every reader is known to be listening, and their arrival is old news."""
    load.run_for(2.5)
    Senders(load, [iter([(0, server.send(user, "warming up"))]) for user in range(8)])
    load.run(lambda: all(any(b"warming up" in data for _, data in r.received) for r in readers))
    load.run_for(0.5)
    for reader in readers:
        reader.received.clear()

"""Relay beside Nchan and a plain Flask stack, with one worker each and the same load.

python -m benchmarks.speed
"""

import argparse
import os
import platform
import statistics
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from rig import texts
from rig.deployment import deployed

from . import ordinary_day, workloads
from .servers import Nchan, PlainFlask, Relay, RelayWithTwoWorkers, Server
from .workloads import Figures

_BUSY_GENERATOR = 0.9  # of a core
_BUSY_HOST = 0.05
_BAR = 40

WORKLOADS: dict[str, tuple[Callable[[Server], Figures], list[type[Server]]]] = {
    "tenants": (ordinary_day.sends, [Relay, RelayWithTwoWorkers, PlainFlask]),
    "read-marks": (ordinary_day.sends_and_read_marks, [Relay]),
    "polls": (workloads.polls, [Relay, Nchan]),
    "pinned": (workloads.polls_on_own_core, [Relay, Nchan]),
    "sends": (workloads.sends, [Relay, RelayWithTwoWorkers, PlainFlask]),
    "slow-commit": (workloads.slow_commit_sends, [Relay, PlainFlask]),
    "burst": (workloads.burst, [Relay, RelayWithTwoWorkers, Nchan, PlainFlask]),
    "steady": (workloads.steady, [Relay, Nchan, PlainFlask]),
    "memory": (workloads.idle_memory, [Relay, Nchan, PlainFlask]),
}


class Target(NamedTuple):
    title: str
    workload: str
    figure: str
    baseline: tuple[str, str]  # a workload and a server
    ratio: float


TARGETS = [
    Target("Sends a second over 50 tenants", "tenants", "rate", ("tenants", "Plain Flask"), 3),
    Target("The same with read marks", "read-marks", "rate", ("tenants", "Plain Flask"), 1.4),
    Target("p99 to 1,000 long-polls, ms", "polls", "p99", ("polls", "Nchan"), 1.5),
    Target("The same, each on its own core", "pinned", "p99", ("pinned", "Nchan"), 1.5),
    Target("CPU per long-poll delivery, µs", "polls", "cpu", ("polls", "Nchan"), 12),
    Target("Sends a second in one tenant", "sends", "rate", ("sends", "Plain Flask"), 3.5),
    Target("The same with a 2 ms commit", "slow-commit", "rate", ("sends", "Relay"), 0.8),
    Target("Deliveries a second to 1,000 streams", "burst", "rate", ("burst", "Nchan"), 1.5),
    Target("CPU per delivery at 10 messages/s, µs", "steady", "cpu", ("steady", "Nchan"), 1.5),
    Target("p99 from send to receipt there, ms", "steady", "p99", ("steady", "Nchan"), 2),
    Target("Memory per idle stream, KiB", "memory", "memory", ("memory", "Nchan"), 2.5),
]


def measure(names: list[str], rounds: int, only: str | None) -> dict[str, dict[str, Figures]]:
    """Servers take turns, each freshly started, so that a slow spell of the machine hits all."""
    runs: dict[str, dict[str, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    with deployed() as deployment:
        for _ in range(rounds):
            for name in names:
                workload, servers = WORKLOADS[name]
                for server in (server for server in servers if only in (None, server.name)):
                    with ExitStack() as stack:
                        started = server(deployment, stack)
                        os.sync()  # or a commit would wait for what the last run left unwritten
                        runs[name][server.name].append(workload(started))
    return {
        name: {
            server: {figure: statistics.median(run[figure] for run in all_) for figure in all_[0]}
            for server, all_ in by_server.items()
        }
        for name, by_server in runs.items()
    }


def chart(target: Target, results: dict[str, Figures]) -> None:
    print(f"\n{target.title}")
    most = max(figures[target.figure] for figures in results.values())
    for server, figures in results.items():
        value = figures[target.figure]
        notes = f"  p99 {figures['p99']:.0f} ms" if target.figure == "rate" else ""
        if figures.get("generator", 0) > _BUSY_GENERATOR:
            notes += "  (the load generator was the bottleneck)"
        if figures.get("stolen", 0) > _BUSY_HOST:
            notes += f"  (the host withheld {figures['stolen']:.0%} of a core)"
        bar = "█" * max(1, round(_BAR * value / most))
        print(f"  {server:19}{bar:{_BAR}} {_number(value):>8}{notes}")


def verdict(target: Target, results: dict[str, dict[str, Figures]]) -> str | None:
    relay = results[target.workload].get("Relay")
    baseline = results.get(target.baseline[0], {}).get(target.baseline[1])
    if relay is None or baseline is None:
        return None
    value, other = relay[target.figure], baseline[target.figure]
    is_floor = target.figure == "rate"
    is_met = value / other >= target.ratio if is_floor else value / other <= target.ratio
    return (
        f"{target.title:40}{_number(value):>9}{_number(other):>9} {target.baseline[1]:12}"
        f"{value / other:6.2f}  {'>=' if is_floor else '<='} {target.ratio:<4} "
        f"{'met' if is_met else 'MISSED'}"
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", action="append", choices=WORKLOADS)
    parser.add_argument("--server", help="measure only this one")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    print(f"Python {platform.python_version()}. Messages are from {texts.source()}.")
    results = measure(options.workload or list(WORKLOADS), options.rounds, options.server)
    targets = [target for target in TARGETS if target.workload in results]
    for target in targets:
        chart(target, results[target.workload])
    print(f"\n{'Medians':40}{'Relay':>9}{'Baseline':>9}{'Ratio':>19}  Target")
    print("\n".join(filter(None, (verdict(target, results) for target in targets))))


main()

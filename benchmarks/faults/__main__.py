"""Breaks one thing after another under traffic, and checks that the promise holds.

python -m benchmarks.faults
"""

import argparse
import sys
from contextlib import ExitStack

from rig.deployment import deployed

from .suite import FAULTS, Suite

_ROW = "{:42} {:>6} {:>8} {:>5} {:>8} {:>13} {:>14} {:>17}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the faults that contain this text")
    parser.add_argument("--step", type=int, default=300, help="messages before and after a fault")
    parser.add_argument("--without-gap-repair", action="store_true", help="show that it can fail")
    options = parser.parse_args()
    names = [name for name in FAULTS if options.only in name]
    if not names:
        parser.error(f"No fault contains {options.only!r}.")

    is_kept = True
    with deployed() as deployment, ExitStack() as stack:
        suite = Suite(
            deployment, stack, step=options.step, repairs_gaps=not options.without_gap_repair
        )
        print(
            _ROW.format(
                "Fault",
                "Acked",
                "Retries",
                "Lost",
                "Doubled",
                "Out of order",
                "Slowest reply",
                "Slowest delivery",
            )
        )
        for name in names:
            acknowledged, retries, total, reply, delivery = suite.run(name)
            counts = (total.lost, total.doubled + total.unexpected, total.out_of_order)
            print(
                _ROW.format(
                    name, acknowledged, retries, *counts, f"{reply:.2f} s", f"{delivery:.2f} s"
                ),
                flush=True,
            )
            is_kept &= total.is_exact
    print("The promise held." if is_kept else "The promise was BROKEN.")
    return 0 if is_kept else 1


sys.exit(main())

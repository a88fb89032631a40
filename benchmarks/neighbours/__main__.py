"""Each way in which one caller can be noisy, beside a colleague and another tenant.

    python -m benchmarks.neighbours [NAME ...]

It fails if either is refused or waits a second, or if Relay opens more than RELAY_CONNECTIONS.
"""

import argparse
import sys
from contextlib import ExitStack

from rig.deployment import deployed

from .abuses import ABUSES
from .scene import Scene

_SECONDS = 14


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(ABUSES))
    names = parser.parse_args().names or list(ABUSES)
    if unknown := set(names) - set(ABUSES):
        parser.error(f"There is no abuse {unknown.pop()!r}.")
    print(f"{'':18}{'Longest wait of, ms':>24}")
    print(
        f"{'':18}{'colleague':>12}{'other':>12}{'Refused':>9}{'Connections':>13}  The noisy one got"
    )
    is_harmless = True
    for name in names:
        with deployed() as deployment, ExitStack() as stack:
            web = stack.enter_context(deployment.instance())
            report = Scene(deployment, web, stack, _SECONDS).run(ABUSES[name])
        colleague, other = (max(waits) for waits in report.waits)
        print(
            f"{name:18}{colleague * 1000:12.0f}{other * 1000:12.0f}{len(report.refusals):9}"
            f"{report.most_connections:13}  {dict(report.outcomes.most_common())}",
            *report.refusals[:3],
            sep="\n  ",
            flush=True,
        )
        is_harmless &= max(colleague, other) < 1 and not report.refusals
        is_harmless &= report.most_connections <= report.allowed_connections
    return 0 if is_harmless else 1


sys.exit(main())

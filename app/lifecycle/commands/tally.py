"""Progress for long commands, on standard error, in lines that suit a terminal and a log alike."""

import time

import click

_SECONDS_BETWEEN_LINES = 2.0

dry_run_option = click.option("--dry-run", is_flag=True, help="Count, and change nothing.")


class Tally:
    def __init__(self, *names: str) -> None:
        self.counts = dict.fromkeys(names, 0)
        self._next_line_at = 0.0
        self._waiting_for: str | None = None

    def add(self, what: str, count: int) -> None:
        self.counts[what] = self.counts.get(what, 0) + count
        if count and time.monotonic() >= self._next_line_at:
            self._next_line_at = time.monotonic() + _SECONDS_BETWEEN_LINES
            click.echo(f"{what}: {self.counts[what]:,}", err=True)

    def waiting_for(self, other: str) -> None:
        if other != self._waiting_for:
            click.echo(f"Waiting for the tenant's {other} to end.", err=True)
        self._waiting_for = other

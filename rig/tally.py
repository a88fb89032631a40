"""Compares what a reader got with what it should have."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple


class Tally(NamedTuple):
    received: int
    lost: int
    doubled: int
    out_of_order: int
    unexpected: int

    @property
    def is_exact(self) -> bool:
        return not any(self[1:])

    def __str__(self) -> str:
        return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in self._asdict().items())


def tally(expected: Sequence[Hashable], received: Sequence[Hashable]) -> Tally:
    place = {item: index for index, item in enumerate(expected)}
    distinct = list(dict.fromkeys(received))
    places = [place[item] for item in distinct if item in place]
    return Tally(
        received=len(received),
        lost=len(place) - len(places),
        doubled=len(received) - len(distinct),
        out_of_order=sum(earlier > later for earlier, later in pairwise(places)),
        unexpected=len(distinct) - len(places),
    )

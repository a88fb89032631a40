"""Bounds the uploads and downloads that one worker has under way, since each can be very slow."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import RateLimited, Unavailable


class Places:
    def __init__(self, noun: str, *, for_a_caller: int, in_all: int) -> None:
        self._noun = noun
        self._for_a_caller = for_a_caller
        self._in_all = in_all
        self._taken: Counter[str] = Counter()

    @contextmanager
    def one_for(self, caller: str) -> Iterator[None]:
        if self._taken[caller] >= self._for_a_caller:
            raise RateLimited(
                f"You have {self._for_a_caller} {self._noun} under way. Wait for one to end.",
                retry_after=1,
            )
        if self._taken.total() >= self._in_all:
            raise Unavailable(f"Too many {self._noun} are under way. Try again shortly.")
        self._taken[caller] += 1
        try:
            yield
        finally:
            self._taken[caller] -= 1
            if not self._taken[caller]:
                del self._taken[caller]

"""Reads and overwrites parts of a file, in bounded memory and with a bound on the work."""

import io
import re
import struct
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, Any

from ....infra.event_loop import computing

PIECE_BYTES = 64 * 1024
TEXT_BYTES_A_STEP = 64  # searching text is slower than copying it
_LONGEST_SIGNATURE = 16
# A photo takes a few thousand steps. 25 MiB of empty segments would take millions.
_MOST_STEPS = 150_000
_MOST_PASSES = 12  # parts that overlap could have the same bytes read without end
_TURN_SECONDS = 0.002

_PLACE = re.compile(rb"gps|latitude|longitude|\d\.\d{4,16}\D{1,4}\d{1,3}\.\d{4}", re.IGNORECASE)


class Unreadable(Exception):
    """The file cannot be shown to be free of location data."""


class Budget:
    """The work that one file may take. It is done in turns, shared fairly with other callers."""

    def __init__(self, size: int, turn: ExitStack) -> None:
        self._steps = _MOST_STEPS + size // 1024
        self._bytes = _MOST_PASSES * size + 1024 * PIECE_BYTES
        self._turn = turn
        self._take_a_turn()

    def spend(self, steps: int, byte_count: int = 0) -> None:
        self._steps -= steps
        self._bytes -= byte_count
        if self._steps < 0 or self._bytes < 0:
            raise Unreadable
        if time.monotonic() > self._turn_ends:
            self._turn.close()
            self._take_a_turn()

    def _take_a_turn(self) -> None:
        self._turn.enter_context(computing())
        self._turn_ends = time.monotonic() + _TURN_SECONDS


@dataclass(slots=True)
class Span:
    """A part of a file. Offsets count from its start, and no read or write can leave it."""

    file: IO[bytes]
    start: int
    size: int
    budget: Budget

    def part(self, offset: int, size: int | None = None) -> "Span":
        offset = min(offset, self.size)
        left = self.size - offset
        size = left if size is None else max(min(size, left), 0)
        return Span(self.file, self.start + offset, size, self.budget)

    def after(self, part: "Span") -> int:
        """The offset in this span at which `part` ends."""
        return part.start + part.size - self.start

    def read(self, offset: int, size: int) -> bytes:
        size = min(size, self.size - offset)
        self.budget.spend(1, max(size, 0))
        if size <= 0:
            return b""
        self.file.seek(self.start + offset)
        return self.file.read(size)

    def unpack(self, layout: str, offset: int) -> tuple[Any, ...]:
        """Raises struct.error if the span ends first."""
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout)))

    def number(self, offset: int, size: int) -> int:
        return int.from_bytes(self.unpack(f"{size}s", offset)[0])

    def pieces(self) -> Iterator[bytes]:
        return (self.read(at, PIECE_BYTES) for at in range(0, self.size, PIECE_BYTES))

    def find(self, pattern: re.Pattern[bytes], offset: int = 0) -> int:
        """The offset of the next match, or the span's size if there is none."""
        size = 256  # what is sought is often close by
        while offset < self.size:
            if match := pattern.search(self.read(offset, size + _LONGEST_SIGNATURE)):
                return offset + match.start()
            offset, size = offset + size, min(2 * size, PIECE_BYTES)
        return self.size

    def write(self, offset: int, data: bytes) -> None:
        if data := data[: max(self.size - offset, 0)]:
            self.budget.spend(1, len(data))
            self.file.seek(self.start + offset)
            self.file.write(data)

    def blank(self, filler: bytes = b"\0") -> None:
        for at in range(0, self.size, PIECE_BYTES):
            self.write(at, filler * min(PIECE_BYTES, self.size - at))

    def may_name_a_place(self) -> bool:
        """For free text, in which some cameras write their position."""
        if self.size > PIECE_BYTES:
            return True
        self.budget.spend(self.size // TEXT_BYTES_A_STEP)
        return names_a_place(self.read(0, self.size))


@contextmanager
def examining(file: IO[bytes]) -> Iterator[Span]:
    size = file.seek(0, io.SEEK_END)
    with ExitStack() as turn:
        yield Span(file, 0, size, Budget(size, turn))


def names_a_place(text: bytes) -> bool:
    return _PLACE.search(text.replace(b"\0", b"")) is not None  # it may be UTF-16


def is_about_a_place(name: Span) -> bool:
    text = name.read(0, 256).lower()
    return b"location" in text or names_a_place(text)

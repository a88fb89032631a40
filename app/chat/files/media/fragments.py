"""A fragmented MP4 lists its samples piece by piece, each in a `moof` before the data."""

import struct
from collections.abc import Iterator

from .box_tree import children, inside
from .spans import PIECE_BYTES, Span, Unreadable

# Which optional fields a `tfhd` has.
_HAS_BASE, _BEFORE_DEFAULT_SIZE, _HAS_DEFAULT_SIZE, _BASE_IS_FRAGMENT = 0x1, 0xA, 0x10, 0x20000
# Which optional fields a `trun` has, and then which ones each of its samples has.
_HAS_OFFSET, _HAS_FIRST_FLAGS = 0x1, 0x4
_HAS_DURATION, _HAS_SIZE, _SAMPLE_FIELDS = 0x100, 0x200, 0xF00
_SAMPLES_A_STEP = 16


def runs(file: Span) -> Iterator[tuple[int, int, int]]:
    """The track of each run of samples, where it is in the file, and its size."""
    default_sizes = {
        box.content.number(4, 4): box.content.number(16, 4)
        for box in children(inside(file, b"moov", b"mvex"))
        if box.kind == b"trex"
    }
    for box in children(file):
        if box.kind == b"moof":
            yield from _runs_in(box.content, box.whole.start - file.start, default_sizes)


def _runs_in(
    fragment: Span, start: int, default_sizes: dict[int, int]
) -> Iterator[tuple[int, int, int]]:
    at = start  # a run with no offset of its own follows the data before it
    for part in (box.content for box in children(fragment) if box.kind == b"traf"):
        header = inside(part, b"tfhd")
        flags, track = header.unpack(">II", 0)
        if flags & _HAS_BASE:
            at = header.number(8, 8)
        elif flags & _BASE_IS_FRAGMENT:
            at = start
        base, default_size = at, default_sizes.get(track, 0)
        if flags & _HAS_DEFAULT_SIZE:
            skipped = 8 * (flags & _HAS_BASE) + 4 * (flags & _BEFORE_DEFAULT_SIZE).bit_count()
            default_size = header.number(8 + skipped, 4)
        for run in (box.content for box in children(part) if box.kind == b"trun"):
            if run.number(0, 4) & _HAS_OFFSET:
                at = base + run.unpack(">i", 8)[0]
            if at < 0:
                raise Unreadable
            size = _size(run, default_size)
            yield track, at, size
            at += size


def _size(run: Span, default_size: int) -> int:
    flags, count = run.unpack(">II", 0)
    if not flags & _HAS_SIZE:
        return int(count * default_size)
    fields, size_field = (flags & _SAMPLE_FIELDS).bit_count(), int(flags & _HAS_DURATION > 0)
    table_at = 8 + 4 * (flags & (_HAS_OFFSET | _HAS_FIRST_FLAGS)).bit_count()
    table = run.part(table_at, 4 * fields * count)
    total, piece_bytes = 0, PIECE_BYTES - PIECE_BYTES % (4 * fields)
    for at in range(0, table.size, piece_bytes):
        piece = table.read(at, piece_bytes)
        run.budget.spend(len(piece) // (4 * fields * _SAMPLES_A_STEP))
        total += sum(sample[size_field] for sample in struct.iter_unpack(f">{fields}I", piece))
    return total

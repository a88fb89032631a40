"""Action cameras and drones record their route as a track beside the video."""

import re
from collections.abc import Iterator

from . import fragments
from .box_tree import inside
from .spans import Span

# GoPro's, Google's, Sony's, DJI's and Canon's formats, and Apple's when it lists a location.
_LOCATING = re.compile(rb"gpmd|camm|rtmd|djmd|dbgi|CTMD|(mebx|mett).*(location|gps)", re.DOTALL)
_FORMAT_AT = 12


def blank_if_it_locates(file: Span, track: Span) -> None:
    media = inside(track, b"mdia")
    tables = inside(media, b"minf", b"stbl")
    is_dji_subtitle = b"DJI.Subtitle" in inside(media, b"hdlr").read(0, 256)
    if is_dji_subtitle or _LOCATING.match(inside(tables, b"stsd").read(_FORMAT_AT, 4096)):
        for offset, size in _chunks(tables):
            file.part(offset, size).blank()
        if inside(file, b"moov", b"mvex").size:
            number = _number(inside(track, b"tkhd"))
            for owner, offset, size in fragments.runs(file):
                if owner == number:
                    file.part(offset, size).blank()


def _number(header: Span) -> int:
    has_long_times = header.number(0, 1) == 1
    return header.number(20 if has_long_times else 12, 4)


def _chunks(tables: Span) -> Iterator[tuple[int, int]]:
    """Where each run of samples is in the file, and its size."""
    offsets, offset_bytes = inside(tables, b"stco"), 4
    if not offsets.size:
        offsets, offset_bytes = inside(tables, b"co64"), 8
    sizes, runs = inside(tables, b"stsz"), inside(tables, b"stsc")
    # From each of these chunks on, a chunk has so many samples.
    counts = dict(runs.unpack(">II", 8 + 12 * run) for run in range(runs.number(4, 4)))
    common_size, count, sample = sizes.number(4, 4), 0, 0
    for chunk in range(offsets.number(4, 4)):
        count = counts.get(chunk + 1, count)
        samples = range(sample, sample + count)
        size = common_size * count or sum(sizes.number(12 + 4 * each, 4) for each in samples)
        yield offsets.number(8 + offset_bytes * chunk, offset_bytes), size
        sample += count

"""Removes where a photo or a video was made, without decoding it.

Metadata is overwritten where it stands. The file keeps its length, so every offset in it stays
true and no picture moves. What might hold a location and cannot be read is overwritten too.
"""

import re
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from ....core.errors import InvalidPayload
from . import boxes, chunks, exif, gif, jpeg, matroska, xmp
from .spans import Span, Unreadable, examining

# Each cleans the picture or video that starts a span, and says where that ends.
_CLEANERS: dict[bytes, Callable[[Span], int]] = {
    jpeg.MAGIC: jpeg.clean,
    chunks.PNG_MAGIC + b"(IHDR|CgBI)": chunks.clean_png,
    chunks.WEBP_MAGIC: chunks.clean_webp,
    gif.MAGIC: gif.clean,
    rb"II[*+U]\0|MM\0[*+]|IIR[OS]\x08\0": exif.clean_tiff,
    rb"\0...(ftyp|moov|wide|JXL |jP  )": boxes.clean,
    matroska.MAGIC: matroska.clean,
    rb"FUJIFILMCCD-RAW": lambda span: span.size,  # its metadata is in an embedded JPEG
}
_APPENDED = re.compile(jpeg.MAGIC + rb"|\0\0\0.ftyp", re.DOTALL)
_EMBEDDED_EXIF = (re.compile(rb"II\*\0\x08\0\0\0"), re.compile(rb"MM\0\*\0\0\0\x08"))
_XMP_START, _XMP_END = re.compile(rb"<x:xmpmeta"), re.compile(rb"</x:xmpmeta>")


def remove(file: IO[bytes]) -> None:
    """Leaves any other kind of file as it is."""
    try:
        with examining(file) as whole:
            if clean := _cleaner(whole):
                _clean_appended(whole.part(clean(whole)))
                _clean_embedded(whole)
    except (Unreadable, struct.error):
        raise InvalidPayload(
            "The file's metadata is too damaged or too long for its location data to be removed. "
            "Save the file afresh, or upload it as it is with `?original=true`."
        ) from None


def _cleaner(span: Span) -> Callable[[Span], int] | None:
    start = span.read(0, 16)
    fitting = (clean for magic, clean in _CLEANERS.items() if re.match(magic, start, re.DOTALL))
    return next(fitting, None)


def _clean_appended(rest: Span) -> None:
    """Keeps the gain maps, depth maps and motion clips that phones append, and nothing else."""
    while rest.size:
        start = rest.find(_APPENDED)
        rest.part(0, start).blank()
        rest = rest.part(start)
        if clean := _cleaner(rest):
            rest = rest.part(max(clean(rest), 1))


def _clean_embedded(whole: Span) -> None:
    """Finds by its signature what no table led to: a raw file's preview, or a damaged block."""
    for signature in _EMBEDDED_EXIF:
        at = 0
        while (at := whole.find(signature, at + 1)) < whole.size:
            with suppress(exif.Damaged):
                exif.clean_tiff(whole.part(at))
    at = 0
    while (start := whole.find(_XMP_START, at)) < whole.size:
        at = whole.find(_XMP_END, start) + len(_XMP_END.pattern)
        if at <= whole.size:
            xmp.clean(whole.part(start, at - start))

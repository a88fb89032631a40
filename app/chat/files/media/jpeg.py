import re
from collections.abc import Iterator

from . import exif, xmp
from .spans import Span

MAGIC = rb"\xff\xd8\xff"
FRAMES = (0xC0, 0xC1, 0xC2)  # the codings that browsers read
SCAN, APP1 = 0xDA, 0xE1
EXIF = b"Exif\0"

_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # not the restarts that lie among the pixels
_SCAN_HEADER = re.compile(rb"\xff\xda\0[\x08\x0a\x0c\x0e][\x01-\x04]")
_APPLICATIONS = range(0xE0, 0xF0)
_APP13, _COMMENT, _END = 0xED, 0xFE, 0xD9
_STRAY = 0  # no marker: the bytes between two segments

_XMP, _JFIF = b"http://ns.adobe.com/xap/1.0/\0", b"JFIF\0"
# The colour profile and transform, and the index and gain curves of appended pictures.
_KEPT = (b"ICC_PROFILE\0", b"Adobe\0", b"MPF\0", b"urn:iso:std:iso:ts:21496:-1\0", b"AROT\0")
_JFIF_BYTES = 12  # a thumbnail may follow


def segments(span: Span) -> Iterator[tuple[int, Span]]:
    """Each marker of the first picture, with its content."""
    at = 2
    while head := span.read(at, 4):
        if not _MARKER.match(head):
            stray = span.part(at, span.find(_MARKER, at) - at)
            yield _STRAY, stray
            at += stray.size
        elif head[1] == _END:
            yield _END, span.part(at, 2)
            return
        else:
            length = max(int.from_bytes(head[2:]), 2)
            yield head[1], span.part(at + 4, length - 2)
            at += 2 + length


def clean(span: Span) -> int:
    # A file that only starts like a JPEG loses nothing but what is plainly metadata.
    is_picture, is_in_pixels = span.find(_SCAN_HEADER) < span.size, False
    for marker, content in segments(span):
        is_in_pixels |= marker == SCAN
        if not content.size or not (is_picture or marker in (APP1, _APP13)):
            continue
        if marker == _END:
            return span.after(content)
        if marker == _STRAY and not is_in_pixels:  # what a wrong length cut off from its segment
            content.blank(b"\xff")
        elif marker == _COMMENT and content.may_name_a_place():
            content.blank(b" ")
        elif marker in _APPLICATIONS:
            _clean_application(content)
    return span.size


def _clean_application(content: Span) -> None:
    name = content.read(0, 32)
    if name.startswith(EXIF):
        exif.clean_block(content.part(len(EXIF) + 1))
    elif name.startswith(_XMP):
        xmp.clean(content.part(len(_XMP)))
    elif name.startswith(_JFIF):
        content.part(_JFIF_BYTES).blank()
    elif not name.startswith(_KEPT):  # extended XMP, IPTC, C2PA, and each maker's own
        content.blank()

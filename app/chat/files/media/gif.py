"""GIF, whose extensions can hold XMP, Exif or IPTC."""

from collections.abc import Iterator

from .spans import Span

MAGIC = rb"GIF8[79]a"
IMAGE = b","

_EXTENSION, _END = b"!", b";"
_COMMENT, _APPLICATION = b"\xfe", b"\xff"
# Timing, text, looping and the colour profile.
_KEPT = (b"\xf9", b"\x01", b"\xff\x0bNETSCAPE2.0", b"\xff\x0bANIMEXTS1.0", b"\xff\x0bICCRGBG1012")
_LONGEST_RUN = 256  # with the byte that gives its length


def blocks(span: Span) -> Iterator[Span]:
    """Each image and extension, up to the last or to damage."""
    at = 13 + _palette_bytes(span.read(10, 1))
    while (head := span.read(at, 10)).startswith((_EXTENSION, IMAGE)):
        head_bytes = 11 + _palette_bytes(head[9:]) if head.startswith(IMAGE) else 2
        end = _after_data(span, at + head_bytes)
        yield span.part(at, end - at)
        at = end


def clean(span: Span) -> int:
    end = span.size  # if it only starts like a GIF
    for block in blocks(span):
        end, head = span.after(block), block.read(0, 14)
        if head.startswith(IMAGE) or head.startswith(_KEPT, 1):
            continue
        data = block.part(2, block.size - 3)
        if head[1:2] != _COMMENT or data.may_name_a_place():
            block.write(1, _APPLICATION)  # of no known application, so decoders skip it
            _blank_data(data)
    return end + 1 if span.read(end, 1) == _END else end


def _palette_bytes(flags: bytes) -> int:
    return 3 * (2 << (flags[0] & 7)) if flags and flags[0] & 0x80 else 0


def _after_data(span: Span, at: int) -> int:
    """Data comes in runs that each start with their length. An empty run ends it."""
    while piece := span.read(at, 4 * _LONGEST_RUN):
        offset = 0
        while offset < len(piece):
            if not piece[offset]:
                return at + offset + 1
            offset += 1 + piece[offset]
        at += offset
    return span.size


def _blank_data(data: Span) -> None:
    at = 0
    while left := data.size - at:
        # One byte left over would be an empty run, which ends the extension early.
        size = left if left <= _LONGEST_RUN else min(_LONGEST_RUN, left - 2)
        data.write(at, bytes([size - 1]).ljust(size, b"\0"))
        at += size

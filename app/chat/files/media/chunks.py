"""PNG and WebP, which are lists of named chunks."""

import struct
import zlib
from collections.abc import Iterator

from . import exif, xmp
from .spans import PIECE_BYTES, TEXT_BYTES_A_STEP, Span, names_a_place

PNG_MAGIC = rb"\x89PNG\r\n\x1a\n...."
WEBP_MAGIC = rb"RIFF....WEBPVP8"

_PNG_KEPT = b"""
    IHDR PLTE IDAT IEND CgBI tRNS bKGD hIST sPLT pHYs oFFs sTER tIME iDOT acTL fcTL fdAT
    cHRM gAMA iCCP sBIT sRGB cICP mDCV mDCv cLLI cLLi npTc npLb npOl
""".split()
_PNG_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
_PNG_UNUSED = b"voId"  # the case of its letters tells a decoder to skip it
_PLAIN_XMP = b"XML:com.adobe.xmp\0\0\0\0\0"
_PROFILES = (b"raw profile type icc", b"raw profile type icm")
# ImageMagick keeps whole blocks of Exif, XMP and IPTC as text, and single tags too.
_DOUBTFUL_WORDS = (b"raw profile", b"xmp", b"iptc", b"photoshop", b"makernote", b"location")

_WEBP_KEPT = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP")


def of_png(span: Span) -> Iterator[tuple[bytes, Span]]:
    """Each chunk's kind and content, up to the last or to damage."""
    at, kind = 8, b""
    while at + 8 <= span.size and kind != b"IEND":
        length, kind = span.unpack(">I4s", at)
        if not kind.isalpha():
            return
        yield kind, span.part(at + 8, 0 if kind == b"IEND" else length)
        at += 12 + length


def clean_png(span: Span) -> int:
    end = 8
    for kind, content in of_png(span):
        if kind not in _PNG_KEPT:
            chunk = span.part(end + 4, 4 + content.size)
            _clean_png_chunk(kind, chunk, checksum=span.part(span.after(chunk), 4))
        end = span.after(content) + 4
    return end


def _clean_png_chunk(kind: bytes, chunk: Span, checksum: Span) -> None:
    content = chunk.part(4)
    if kind == b"eXIf":
        exif.clean_block(content)
    elif kind == b"iTXt" and content.read(0, len(_PLAIN_XMP)) == _PLAIN_XMP:
        xmp.clean(content.part(len(_PLAIN_XMP)))
    elif kind in _PNG_TEXTS and _is_harmless_text(kind, content):
        return
    else:
        chunk.write(0, _PNG_UNUSED)
        content.blank()
    crc = 0
    for piece in chunk.pieces():
        crc = zlib.crc32(piece, crc)
    checksum.write(0, struct.pack(">I", crc))


def _is_harmless_text(kind: bytes, content: Span) -> bool:
    keyword, _, text = content.read(0, PIECE_BYTES).partition(b"\0")
    keyword = keyword.lower()
    if keyword in _PROFILES:
        return True
    if content.size > PIECE_BYTES or any(word in keyword for word in _DOUBTFUL_WORDS):
        return False
    if kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1")):
        packed = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1]
        inflater = zlib.decompressobj()
        try:
            text = inflater.decompress(packed, PIECE_BYTES)
        except zlib.error:
            return False
        if not inflater.eof:
            content.budget.spend(PIECE_BYTES // TEXT_BYTES_A_STEP)
            return False
    content.budget.spend(len(text) // TEXT_BYTES_A_STEP)
    return not names_a_place(keyword + b" " + text)


def clean_webp(span: Span) -> int:
    at, end = 12, min(8 + span.unpack("<I", 4)[0], span.size)
    while at + 8 <= end:
        kind, length = span.unpack("<4sI", at)
        content = span.part(at + 8, length)
        if kind == b"EXIF":
            exif.clean_block(content)
        elif kind == b"XMP ":
            xmp.clean(content)
        elif kind not in _WEBP_KEPT:
            span.write(at, b"JUNK")
            content.blank()
        at += 8 + length + length % 2
    return at

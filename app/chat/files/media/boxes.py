"""HEIC, AVIF and JPEG XL photos, and MP4 and MOV videos."""

import re

from . import heif, tracks, xmp
from .box_tree import Box, children, inside
from .spans import Span, Unreadable, is_about_a_place

_DEEPEST = 8
_CONTAINERS = (b"moov", b"trak", b"mdia", b"udta", b"meta", b"ilst")
_FREED = (
    *(b"free", b"skip"),  # an editor leaves old metadata in them
    *(b"\xa9xyz", b"loci", b"gps ", b"gps0", b"gpsa"),
    *(b"sefd", b"jumb", b"brob", b"CMT4"),  # Samsung's, C2PA, packed metadata, Canon's GPS
)
# Tags, titles, chapters and playback hints stay. The rest of `udta` is each maker's own data.
_KEPT_USER_DATA = re.compile(rb"\xa9(?!gp|xyz)...|meta|XMP_|name|titl|auth|cprt|chpl|kind|hnti")
_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_FREED_UUIDS = (
    bytes.fromhex("d8fec3d61b0e483c92975828877ec481"),  # C2PA
    bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"),  # IPTC
    bytes.fromhex("2c4c0100850440b9a03e562148d6dfeb"),  # Photoshop's resources
)
_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")


def clean(file: Span, depth: int = _DEEPEST) -> int:
    end, is_media = 0, False
    for box in children(file):
        if not box.has_a_name:
            break
        _clean_box(file, box, depth)
        is_media |= box.kind in (b"moov", b"meta")
        end += box.whole.size
    return end if is_media else file.size


def _clean_box(file: Span, box: Box, depth: int) -> None:
    if not depth:
        raise Unreadable
    uuid = box.content.read(0, 16) if box.kind == b"uuid" else b""
    if box.kind in _FREED or uuid in _FREED_UUIDS:
        box.free()
    elif box.kind in (b"XMP_", b"xml ") or uuid == _XMP_UUID:
        xmp.clean(box.content.part(len(uuid)))
    elif box.kind == b"Exif":
        heif.clean_exif(box.content)
    elif box.kind == b"mpvd":  # a photo's motion clip
        box.content.part(clean(box.content, depth - 1)).blank()
    elif box.kind == b"----" and is_about_a_place(inside(box.content, b"name")):
        box.free()
    elif box.kind in _CONTAINERS or uuid == _CANON_UUID:
        _clean_container(file, box.kind, box.content.part(len(uuid)), depth)


def _clean_container(file: Span, kind: bytes, content: Span, depth: int) -> None:
    if kind == b"meta":
        # A version field, which QuickTime's form of this box lacks.
        if content.read(0, 4) == bytes(4):
            content = content.part(4)
        heif.clean_items(file, content)
        _clean_keyed_values(content)
    elif kind == b"trak":
        tracks.blank_if_it_locates(file, content)
    end = 0
    for box in children(content):
        end += box.whole.size
        if kind == b"udta" and not _KEPT_USER_DATA.fullmatch(box.kind):
            box.free()
        else:
            _clean_box(file, box, depth - 1)
    content.part(end).blank()


def _clean_keyed_values(meta: Span) -> None:
    """A value's box is named for the number of its key, such as Apple's `location.ISO6709`."""
    locating = set()
    for number, key in enumerate(children(inside(meta, b"keys").part(8)), start=1):
        if is_about_a_place(key.content):
            locating.add(number.to_bytes(4))
            key.content.blank(b"-")
    for value in children(inside(meta, b"ilst")):
        is_keyed = not value.has_a_name
        if value.kind in locating or (is_keyed and value.content.may_name_a_place()):
            value.free()

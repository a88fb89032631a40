"""TIFF's directories of tags, which are a whole TIFF or raw file, or the Exif block of another."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from . import xmp
from .spans import Span, Unreadable

_HEADER = re.compile(rb"II\*\0|MM\0\*")
_EMPTY = b"MM\0*\0\0\0\x08" + bytes(6)
_MOST_TAGS = 1000  # in one directory; a camera writes under a hundred
_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8), start=1))
_TEXT_TYPES = (2, 7)
_TURNED_SIDEWAYS = (5, 6, 7, 8)

_LOCATING = {IFD.GPSInfo, Tag.IPTCNAA, Tag.ImageResources}
_FREE_TEXT = {Tag.ImageDescription, Tag.UserComment, Tag.XPComment}
# Makers' notes can name the town, and a thumbnail can have Exif of its own.
_OPAQUE = {Tag.MakerNote, Tag.DNGPrivateData, Tag.SubIFDs, Tag.JpegIFOffset, Tag.JpegIFByteCount}
_HARMLESS = {tag for tag in Tag if tag >= Tag.NewSubfileType} - _OPAQUE - _LOCATING


class Damaged(Unreadable):
    pass


class _Entry(NamedTuple):
    tag: int
    type: int
    value: Span | None  # None if it is of no known type, or not in the file
    raw: bytes


class _Directory(NamedTuple):
    span: Span
    entries: list[_Entry]
    following: int


class _Tiff:
    def __init__(self, span: Span) -> None:
        self.span = span
        header = span.read(0, 4)
        self._order = "<" if header.startswith(b"II") else ">"
        is_big = b"+" in header
        self._count = struct.Struct(self._order + ("Q" if is_big else "H"))
        self._offset = struct.Struct(self._order + ("Q" if is_big else "I"))
        self._entry = struct.Struct(self._order + ("HHQQ" if is_big else "HHII"))
        self.header = span.part(0, 2 * self._offset.size)
        self.first = self._number(self.header.part(self._offset.size))

    def directory(self, at: int) -> _Directory:
        """Reads as much of the directory as the file holds."""
        span = self.span.part(at)
        if at < self.header.size or span.size < self._count.size:
            raise Damaged
        count = self._number(span.part(0, self._count.size))
        table = span.part(self._count.size, min(count, _MOST_TAGS) * self._entry.size)
        starts = range(0, table.size - self._entry.size + 1, self._entry.size)
        entries = [self._read_entry(table.part(start, self._entry.size)) for start in starts]
        end = self._count.size + table.size
        following = self._number(span.part(end, self._offset.size))
        if count > len(entries):
            following = self.span.size  # no directory can start at the end of the file
        return _Directory(span.part(0, end + self._offset.size), entries, following)

    def numbers(self, entry: _Entry) -> Iterator[int]:
        if entry.value is None or not entry.value.size:
            raise Damaged
        size = _TYPE_BYTES[entry.type]
        return (self._number(entry.value.part(at, size)) for at in range(0, entry.value.size, size))

    def rewrite(self, directory: _Directory, kept: list[_Entry], following: int) -> None:
        table = b"".join(entry.raw for entry in kept)
        directory.span.blank()
        directory.span.write(0, self._count.pack(len(kept)) + table + self._offset.pack(following))

    def blank(self, entry: _Entry) -> None:
        """Overwrites the entry's value and, for GPS, everything that the value points to."""
        if entry.value is None:
            raise Damaged
        if entry.tag != IFD.GPSInfo:
            entry.value.blank()
        elif at := next(self.numbers(entry)):
            gps = self.directory(at)
            for span in (*(each.value for each in gps.entries), gps.span):
                if span is None:
                    raise Damaged
                span.blank()

    def _read_entry(self, span: Span) -> _Entry:
        raw = span.read(0, span.size)
        tag, type_, count, offset = self._entry.unpack(raw)
        size = count * _TYPE_BYTES.get(type_, 0)
        if size <= self._offset.size:
            value = span.part(span.size - self._offset.size, size)
        else:
            value = self.span.part(offset, size)
        is_whole = value.size == size and _TYPE_BYTES.get(type_)
        return _Entry(tag, type_, value if is_whole else None, raw)

    def _number(self, span: Span) -> int:
        return int.from_bytes(span.read(0, 8), "little" if self._order == "<" else "big")


def clean_tiff(span: Span) -> int:
    """Keeps all that is not known to hold a location, since a TIFF's pixels lie among its tags."""
    tiff = _Tiff(span)
    waiting, seen = [tiff.first], {0}
    while waiting:
        if (at := waiting.pop()) in seen:
            continue
        seen.add(at)
        directory, kept = tiff.directory(at), []
        for entry in directory.entries:
            if _locates(entry):
                tiff.blank(entry)
                continue
            kept.append(entry)
            if entry.tag in (IFD.Exif, Tag.SubIFDs):
                waiting += tiff.numbers(entry)
            elif entry.tag == Tag.XMLPacket and entry.value:
                xmp.clean(entry.value)
        if kept != directory.entries:
            tiff.rewrite(directory, kept, directory.following)
        waiting.append(directory.following)
    return span.size


def clean_block(span: Span) -> int:
    """Keeps only harmless tags, so damage can hide nothing. Returns the TIFF header's offset."""
    with suppress(Damaged):
        tiff = _block(span)
        _keep_harmless(tiff)
        return tiff.span.start - span.start
    span.blank()
    span.write(0, _EMPTY)
    return 0


def is_sideways(block: Span) -> bool:
    with suppress(Damaged):  # browsers also show a picture whose Exif is damaged
        tiff = _block(block)
        for entry in tiff.directory(tiff.first).entries:
            if entry.tag == Tag.Orientation:
                return next(tiff.numbers(entry)) in _TURNED_SIDEWAYS
    return False


def _block(span: Span) -> _Tiff:
    """Searches for the TIFF header, since writers disagree on what comes before it."""
    start = span.part(0, 64).find(_HEADER)
    if not _HEADER.match(span.read(start, 4)):
        raise Damaged
    return _Tiff(span.part(start))


def _keep_harmless(tiff: _Tiff) -> None:
    tables: list[tuple[_Directory, list[_Entry]]] = []
    directory: _Directory | None = tiff.directory(tiff.first)
    for pointer in (IFD.Exif, IFD.Interop, None):  # each is in the directory before it
        if directory is None:
            break
        kept, inner = {}, None
        for entry in directory.entries:
            with suppress(Damaged):
                if entry.tag == pointer:
                    inner, kept[entry.tag] = tiff.directory(next(tiff.numbers(entry))), entry
                elif _is_harmless(entry) and not _locates(entry):
                    kept[entry.tag] = entry
                else:
                    tiff.blank(entry)  # a damaged tag that is kept may overlap it
        tables.append((directory, [*kept.values()]))
        directory = inner
    values = [entry.value for _, entries in tables for entry in entries if entry.value]
    _blank_around(tiff.span, [tiff.header, *values])
    for table, entries in tables:
        tiff.rewrite(table, entries, following=0)


def _locates(entry: _Entry) -> bool:
    if entry.tag in _FREE_TEXT:
        return entry.value is not None and entry.value.may_name_a_place()
    return entry.tag in _LOCATING


def _is_harmless(entry: _Entry) -> bool:
    if entry.value is None or entry.tag in (IFD.Exif, IFD.Interop, Tag.XMLPacket):
        return False
    names_colour_space = entry.tag in (1, 2) and entry.type in _TEXT_TYPES and entry.value.size == 4
    return names_colour_space or entry.tag in _HARMLESS


def _blank_around(span: Span, kept: list[Span]) -> None:
    at = 0
    for start, size in sorted((each.start - span.start, each.size) for each in kept):
        span.part(at, start - at).blank()
        at = max(at, start + size)
    span.part(at).blank()

"""WebM and MKV videos. Converting a phone's video copies its location into their tags."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .spans import Span, is_about_a_place

MAGIC = rb"\x1a\x45\xdf\xa3"
_TAGS = re.compile(rb"\x12\x54\xc3\x67")
_TAG, _SIMPLE_TAG, _NAME = b"\x73\x73", b"\x67\xc8", b"\x45\xa3"
_CHECKSUM, _VOID = b"\xbf", b"\xec"
_LONGEST_HEADER = 12
_DEEPEST = 8


class _Element(NamedTuple):
    kind: bytes
    whole: Span
    content: Span


def clean(file: Span) -> int:
    """Searches for the tags, since a live recording gives no sizes by which to skip its frames."""
    at = 0
    while (at := file.find(_TAGS, at + 1)) < file.size:
        if tags := next(_elements(file.part(at)), None):
            _clean_tags(tags.content, _DEEPEST)
    return file.size


def _clean_tags(content: Span, depth: int) -> bool:
    """Returns whether any tag was changed."""
    is_changed, checksum = False, None
    for element in _elements(content):
        if element.kind == _CHECKSUM:
            checksum = element
        elif element.kind == _SIMPLE_TAG and _locates(element.content):
            _make_void(element.whole)
            is_changed = True
        elif element.kind in (_TAG, _SIMPLE_TAG) and depth:
            is_changed |= _clean_tags(element.content, depth - 1)
    if is_changed and checksum:
        _make_void(checksum.whole)
    return is_changed


def _locates(tag: Span) -> bool:
    return any(is_about_a_place(each.content) for each in _elements(tag) if each.kind == _NAME)


def _make_void(span: Span) -> None:
    """Turns the element into padding, which every reader skips."""
    size_bytes = min(span.size - 1, 8)
    span.blank()
    span.write(0, _VOID + (1 << 7 * size_bytes | span.size - 1 - size_bytes).to_bytes(size_bytes))


def _elements(span: Span) -> Iterator[_Element]:
    """The elements up to the first invalid one. A number's leading zero bits give its length."""
    at = 0
    while at < span.size:
        header = span.read(at, _LONGEST_HEADER).ljust(_LONGEST_HEADER, b"\0")
        kind_bytes = 9 - header[0].bit_length()
        size_bytes = 9 - header[kind_bytes].bit_length()
        if kind_bytes > 4 or size_bytes > 8 or at + kind_bytes + size_bytes > span.size:
            return
        header_bytes = kind_bytes + size_bytes
        size = int.from_bytes(header[kind_bytes:header_bytes]) - (1 << 7 * size_bytes)
        whole = span.part(at, header_bytes + size)
        yield _Element(header[:kind_bytes], whole, whole.part(header_bytes))
        at += whole.size

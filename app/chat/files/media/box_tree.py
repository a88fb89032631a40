"""The nested boxes of which HEIC, AVIF, JPEG XL, MP4 and MOV files are made."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .spans import Span

_NAME = re.compile(rb"[ -~\xa9]{4}")


class Box(NamedTuple):
    kind: bytes
    whole: Span
    content: Span

    @property
    def has_a_name(self) -> bool:
        return _NAME.fullmatch(self.kind) is not None

    def free(self) -> None:
        """Turns the box into padding, which every reader skips."""
        self.whole.write(4, b"free")
        self.content.blank()


def children(span: Span) -> Iterator[Box]:
    """The boxes in `span`, up to the first invalid one. An overlong box ends with `span`."""
    at = 0
    while at + 8 <= span.size:
        size, kind = span.unpack(">I4s", at)
        header = 8
        if size == 1 and at + 16 <= span.size:
            size, header = span.number(at + 8, 8), 16
        whole = span.part(at, size or None)
        if whole.size < header:
            return
        yield Box(kind, whole, whole.part(header))
        at += whole.size


def inside(span: Span, *path: bytes) -> Span:
    """The content of the first box at that path, which is empty if there is none."""
    for kind in path:
        span = next((box.content for box in children(span) if box.kind == kind), span.part(0, 0))
    return span

"""The items of a HEIC or AVIF file. Its Exif and XMP are items, as its pictures are."""

import io
from collections.abc import Callable, Iterator

from . import exif, xmp
from .box_tree import children, inside
from .spans import Span, Unreadable

_MOST_GATHERED_BYTES = 1024 * 1024


def clean_items(file: Span, meta: Span) -> None:
    if cleaners := dict(_cleaners(inside(meta, b"iinf"))):
        for item, extents in _places(file, meta):
            if item in cleaners:
                _clean_scattered(extents, cleaners.pop(item))
    if cleaners:
        raise Unreadable


def clean_exif(item: Span) -> None:
    """An Exif item starts with the offset of its TIFF header."""
    item.write(0, exif.clean_block(item.part(4)).to_bytes(4))


def main_properties(meta: Span) -> dict[bytes, Span]:
    """The properties of the picture that is shown, by kind."""
    main, links = inside(meta, b"pitm"), inside(meta, b"iprp", b"ipma")
    main_id = main.number(4, 4 if main.number(0, 1) else 2)
    id_bytes, index_bytes = 4 if links.number(0, 1) else 2, 1 + links.number(3, 1) % 2
    at = 8
    while links.number(at, id_bytes) != main_id:
        at += id_bytes + 1 + index_bytes * links.number(at + id_bytes, 1)
    indexes = {
        # The top bit only says whether a reader must understand the property.
        links.number(at + id_bytes + 1 + index_bytes * link, index_bytes)
        % 2 ** (8 * index_bytes - 1)
        for link in range(links.number(at + id_bytes, 1))
    }
    listed = enumerate(children(inside(meta, b"iprp", b"ipco")), start=1)
    return {box.kind: box.content for index, box in listed if index in indexes}


def _cleaners(listing: Span) -> Iterator[tuple[int, Callable[[Span], None]]]:
    for box in children(listing.part(6 if listing.read(0, 1) == b"\0" else 8)):
        id_bytes = 4 if box.content.number(0, 1) >= 3 else 2
        item, described = box.content.number(4, id_bytes), box.content.read(6 + id_bytes, 256)
        if described.startswith(b"Exif"):
            yield item, clean_exif
        elif b"rdf+xml" in described:
            yield item, xmp.clean
        elif described.startswith(b"mime") and b"\0image/" not in described:
            yield item, Span.blank


def _places(file: Span, meta: Span) -> Iterator[tuple[int, list[Span]]]:
    table, at = inside(meta, b"iloc"), 0

    def take(size: int) -> int:
        nonlocal at
        at += size
        return table.number(at - size, size)

    version = take(4) >> 24
    offset_bytes, length_bytes = divmod(take(1), 16)
    base_bytes, index_bytes = divmod(take(1), 16)
    id_bytes = 4 if version == 2 else 2
    sources = {0: file, 1: inside(meta, b"idat")}
    for _ in range(take(id_bytes)):
        item, method = take(id_bytes), take(2) % 16 if version else 0
        is_elsewhere, base, extents = take(2), take(base_bytes), []
        for _ in range(take(2)):
            take(index_bytes if version else 0)
            offset, length = take(offset_bytes), take(length_bytes)
            # A length of zero may mean the rest of the file, which would take the picture too.
            extents.append(sources.get(method, file).part(base + offset, length))
        if method in sources and not is_elsewhere:
            yield item, extents


def _clean_scattered(extents: list[Span], clean: Callable[[Span], None]) -> None:
    if len(extents) == 1:
        clean(extents[0])
    elif extents:
        size = sum(extent.size for extent in extents)
        if size > _MOST_GATHERED_BYTES:
            raise Unreadable
        gathered = io.BytesIO(b"".join(extent.read(0, extent.size) for extent in extents))
        clean(Span(gathered, 0, size, extents[0].budget))
        gathered.seek(0)
        for extent in extents:
            extent.write(0, gathered.read(extent.size))

"""XMP packets. Any namespace can hold a location, so only those for display and credit stay."""

import re
from xml.dom import XML_NAMESPACE, XMLNS_NAMESPACE, minidom
from xml.parsers.expat import ExpatError

from .spans import PIECE_BYTES, TEXT_BYTES_A_STEP, Span, names_a_place

_EMPTY = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
_MOST_NODES = 1000  # parsing does not pause for other requests
_DEEPEST = 30

_KEPT_NAMESPACES = {
    XML_NAMESPACE,
    XMLNS_NAMESPACE,
    "adobe:ns:meta/",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    # Title, author, rights and orientation.
    "http://purl.org/dc/elements/1.1/",
    "http://ns.adobe.com/xap/1.0/",
    "http://ns.adobe.com/xap/1.0/rights/",
    "http://ns.adobe.com/tiff/1.0/",
    # High dynamic range, panoramas and motion clips.
    "http://ns.adobe.com/hdr-gain-map/1.0/",
    "http://ns.apple.com/HDRGainMap/1.0/",
    "http://ns.apple.com/pixeldatainfo/1.0/",
    "http://ns.google.com/photos/1.0/camera/",
    "http://ns.google.com/photos/1.0/container/",
    "http://ns.google.com/photos/1.0/container/item/",
    "http://ns.google.com/photos/1.0/panorama/",
}
_DOUBTFUL_NAME = re.compile(
    r"gps|latitude|longitude|location|coverage|thumbnail|makernote|shot_log", re.IGNORECASE
)


def clean(span: Span) -> None:
    packet = span.read(0, span.size).strip(b"\0 \t\r\n") if span.size <= PIECE_BYTES else b""
    nodes = packet.count(b"<") + packet.count(b"=")
    span.budget.spend(4 * min(nodes, _MOST_NODES) + len(packet) // TEXT_BYTES_A_STEP + 20)
    # A DOCTYPE's entities could expand without limit, and UTF-16 (a zero byte) could hide one.
    is_plain = nodes <= _MOST_NODES and b"<!DOCTYPE" not in packet and b"\0" not in packet
    cleaned = _cleaned(packet) if is_plain else _EMPTY
    if cleaned != packet:
        span.blank(b" ")
        span.write(0, next(text for text in (cleaned, _EMPTY, b"") if len(text) <= span.size))


def _cleaned(packet: bytes) -> bytes:
    try:
        document = minidom.parseString(packet)  # noqa: S318 (it has no entities)
    except (ExpatError, LookupError, ValueError):
        return _EMPTY
    if not _prune(document, _DEEPEST):
        return packet
    if document.documentElement is None:
        return _EMPTY
    return "".join(node.toxml() for node in document.childNodes).encode()


def _prune(parent: minidom.Document | minidom.Element, depth: int) -> bool:
    """Returns whether anything was removed."""
    removed = False
    for node in list(parent.childNodes):
        if isinstance(node, minidom.Element) and depth and _is_kept(node):
            for attribute in list(node.attributes.values()):
                if not _is_kept(attribute):
                    node.removeAttributeNode(attribute)
                    removed = True
            removed |= _prune(node, depth - 1)
        elif isinstance(node, minidom.Element | minidom.Comment) or names_a_place(
            str(node.nodeValue).encode()
        ):
            parent.removeChild(node)  # type: ignore[type-var]
            removed = True
    return removed


def _is_kept(node: minidom.Element | minidom.Attr) -> bool:
    return node.namespaceURI in _KEPT_NAMESPACES and not _DOUBTFUL_NAME.search(node.nodeName)

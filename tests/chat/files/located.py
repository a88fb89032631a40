"""Photos and videos that say where they were made, in each of the ways that they can."""

import io
import random
import struct
import zlib

from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base

TOWN = b"Greenwich"
# The seconds of latitude, as a numerator that can be found in either byte order.
_SECONDS = 0x01020307
TRACES = (TOWN, TOWN.hex().encode(), _SECONDS.to_bytes(4), _SECONDS.to_bytes(4, "little"))

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
    xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:p="http://ns.adobe.com/photoshop/1.0/"
    xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"
    hdrgm:Version="1.0" e:GPSAreaInformation="Greenwich"><p:City>Greenwich</p:City>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
IPTC = b"\x1c\x02\x5a\0\x09" + TOWN


def traces_in(content):
    return [trace for trace in TRACES if trace in content]


def exif(order=">"):
    tags = Image.Exif()
    tags.endian = order
    tags[Base.Orientation], tags[Base.Make] = 6, "Camera"
    tags[IFD.Exif] = {Base.DateTimeOriginal: "2026:01:02 03:04:05", Base.MakerNote: TOWN}
    tags[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "N",
        GPS.GPSLatitude: (51, 28, _SECONDS),
        GPS.GPSAreaInformation: TOWN,
    }
    return tags


def noise():
    return Image.frombytes("RGB", (40, 30), random.Random(1).randbytes(3600))


def photo(kind, **options):
    file = io.BytesIO()
    noise().save(file, kind, **{"icc_profile": PROFILE, **options})
    return file.getvalue()


def jpeg_with(marker, content):
    plain = photo("jpeg")
    return plain[:2] + struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content + plain[2:]


def png_chunk(kind, content):
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def png_with(kind, content):
    plain = photo("png")
    return plain[:-12] + png_chunk(kind, content) + plain[-12:]


def gif_with(extension):
    return photo("gif")[:-1] + b"!" + extension + b";"


def exif_with_thumbnail(thumbnail):
    first = struct.pack(">HHHIHHI", 1, Base.Orientation, 3, 1, 6, 0, 26)
    second = struct.pack(">HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, len(thumbnail), 0)
    return b"Exif\0\0MM\0*\0\0\0\x08" + first + second + thumbnail


def box(kind, *contents):
    content = b"".join(contents)
    return (len(content) + 8).to_bytes(4) + kind + content


FRAMES = b"The frames of the film"
_START = box(b"ftyp", b"qt  ", bytes(4))


def video(*in_movie):
    """Its data is FRAMES, then TOWN if a track of `in_movie` points there."""
    route = TOWN if b"gpmd" in b"".join(in_movie) else b""
    return _START + box(b"mdat", FRAMES, route) + box(b"moov", *in_movie)


def route_track():
    def table(kind, *numbers):
        return box(kind, struct.pack(f">4x{len(numbers)}I", *numbers))

    tables = (
        box(b"stsd", struct.pack(">4xI", 1), box(b"gpmd", bytes(8))),
        table(b"stsc", 1, 1, 2, 1),
        table(b"stsz", 0, 2, 4, len(TOWN) - 4),
        table(b"stco", 1, len(_START) + 8 + len(FRAMES)),
    )
    return box(b"trak", box(b"mdia", box(b"minf", box(b"stbl", *tables))))


def fragmented_video(base):
    """Two fragments, each of FRAMES and then TOWN. `base` is what their offsets count from."""

    def numbers(kind, *values):
        return box(kind, struct.pack(f">{len(values)}I", *values))

    def fragment(start):
        def listing(data_at):
            frames = numbers(b"tfhd", 0, 1), numbers(b"trun", 0x301, 1, data_at, 9, len(FRAMES))
            route = {
                "the data before": (numbers(b"tfhd", 0, 2), numbers(b"trun", 0, 3)),
                "the fragment": (
                    numbers(b"tfhd", 0x20018, 2, 9, len(TOWN)),
                    numbers(b"trun", 0x1, 1, data_at + len(FRAMES)),
                ),
                "the file": (
                    numbers(b"tfhd", 0x1, 2, 0, start + data_at + len(FRAMES)),
                    numbers(b"trun", 0x204, 1, 0, 4),
                    numbers(b"trun", 0x200, 1, len(TOWN) - 4),
                ),
            }[base]
            return box(b"moof", box(b"traf", *frames), box(b"traf", *route))

        return listing(len(listing(0)) + 8) + box(b"mdat", FRAMES, TOWN)

    empty = [numbers(kind, 0, 0, 0) for kind in (b"stsc", b"stsz", b"stco")]
    tables = box(b"stbl", box(b"stsd", struct.pack(">4xI", 1), box(b"gpmd", bytes(8))), *empty)
    track = box(b"trak", numbers(b"tkhd", 0, 0, 0, 2), box(b"mdia", box(b"minf", tables)))
    film = _START + box(b"moov", track, box(b"mvex", numbers(b"trex", 0, 2, 1, 0, 3, 0)))
    for _ in range(2):
        film += fragment(len(film))
    return film


def webm(**tags):
    """As a browser records it, with no size for the whole, and then with checksummed tags."""

    def element(kind, *contents):
        content = b"".join(contents)
        return bytes.fromhex(kind) + (0x4000 | len(content)).to_bytes(2) + content

    named = [
        element("67c8", element("45a3", name.encode()), element("4487", value))
        for name, value in tags.items()
    ]
    start = element("1a45dfa3", element("4282", b"webm")) + bytes.fromhex("18538067ff 1f43b675ff")
    listed = element("1254c367", element("bf", b"\1CRC"), element("7373", *named))
    return start + element("a3", FRAMES) + listed


def keyed(**values):
    keys = [box(b"mdta", f"com.apple.quicktime.{name}".encode()) for name in values]
    items = [
        box(number.to_bytes(4), box(b"data", struct.pack(">II", 1, 0), value))
        for number, value in enumerate(values.values(), start=1)
    ]
    return box(b"meta", box(b"keys", struct.pack(">4xI", len(keys)), *keys), box(b"ilst", *items))

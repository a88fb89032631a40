"""Recognises the raster images that every browser shows, from their headers alone."""

import io
import warnings
from contextlib import suppress
from typing import IO

from gevent.threadpool import ThreadPool
from PIL import ExifTags, Image

from ..core.attachments import Content

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF")
_TURNED_SIDEWAYS = (5, 6, 7, 8)
# A photo's header takes hundreds. Pillow keeps every segment that it meets, so 25 MiB of empty
# ones would cost seconds and most of a gigabyte.
_MOST_READS = 50_000

# Pillow refuses twice this. A small file of more pixels would stall each browser that showed it.
Image.MAX_IMAGE_PIXELS = 32_000_000
warnings.filterwarnings("ignore", module=r"PIL\.")  # about users' files, and of no use in a log

# Only one, since Pillow reads all of a WebP or AVIF file to find its size.
_thread = ThreadPool(1)


class _Rationed(io.BufferedIOBase):
    """A file that seems to end after so many reads."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._reads = 0

    def read(self, size: int | None = -1) -> bytes:
        self._reads += 1
        return self._file.read(-1 if size is None else size) if self._reads <= _MOST_READS else b""

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)


def identify(file: IO[bytes]) -> Content:
    content: Content = _thread.apply(_identify, (_Rationed(file),))
    return content


def _identify(file: IO[bytes]) -> Content:
    # A damaged file raises nearly anything, and is then simply not an image.
    with suppress(Exception), Image.open(file, formats=_FORMATS) as image:
        # MPO is a JPEG with further pictures after it, as many phones write.
        kind = "jpeg" if image.format == "MPO" else str(image.format).lower()
        width, height = image.size[::-1] if _is_sideways(image) else image.size
        return Content(f"image/{kind}", width, height)
    return Content()


def _is_sideways(image: Image.Image) -> bool:
    if image.format == "WEBP":  # Chromium ignores its EXIF
        return False
    with suppress(Exception):  # browsers also show a picture whose EXIF is damaged
        exif = Image.Exif()  # `getexif` would decode all of a PNG
        exif.load(image.info["exif"])
        return exif.get(ExifTags.Base.Orientation) in _TURNED_SIDEWAYS
    return False

import io
import zlib

import pytest
from PIL import Image

from rig.callers import ok
from tests.chat.files.located import png_chunk
from tests.chat.files.uploading import fetch, picture, upload


def described(attachment):
    return attachment["contentType"], attachment["width"], attachment["height"]


@pytest.mark.parametrize("kind", ["jpeg", "png", "gif", "webp", "avif"])
def test_an_image_is_known_by_its_bytes_and_shown_inline(ada, kind):
    claim = {"Content-Type": "text/html"}
    attachment = ok(upload(ada, picture(kind), "page.html", headers=claim))

    assert described(attachment) == (f"image/{kind}", 40, 30)
    headers = fetch(ada, attachment).headers
    assert headers["Content-Type"] == f"image/{kind}"
    assert headers["Content-Disposition"].startswith("inline;")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("jpeg", {"progressive": True}),
        ("png", {"save_all": True}),
        ("gif", {"save_all": True, "comment": "Ours", "loop": 0}),
        ("webp", {"lossless": True}),
        ("webp", {"lossless": False}),
        ("webp", {"save_all": True}),
        ("avif", {"save_all": True}),
    ],
)
def test_every_variant_of_a_format_is_measured(ada, kind, options):
    first, second = (Image.new("RGB", (301, 258), colour) for colour in ("teal", "red"))
    file = io.BytesIO()
    first.save(file, kind, append_images=[second] if "save_all" in options else [], **options)

    attachment = ok(upload(ada, file.getvalue()))

    assert described(attachment) == (f"image/{kind}", 301, 258)
    assert fetch(ada, attachment).content == file.getvalue()


def test_measuring_an_image_unpacks_none_of_its_metadata(ada):
    plain = picture("png")
    profiles = png_chunk(b"iCCP", b"Large\0\0" + zlib.compress(bytes(20_000_000))) * 100

    assert described(ok(upload(ada, plain[:33] + profiles + plain[33:]))) == ("image/png", 40, 30)


def test_a_phone_s_photo_is_a_jpeg_of_its_upright_size(ada):
    with_depth_map = picture("mpo", 6, save_all=True, append_images=[Image.new("L", (4, 3))])
    damaged_exif = picture("jpeg", exif=b"Exif\0\0nonsense")

    assert described(ok(upload(ada, with_depth_map))) == ("image/jpeg", 30, 40)
    assert described(ok(upload(ada, damaged_exif))) == ("image/jpeg", 40, 30)


def test_anything_else_downloads_and_cannot_run(ada):
    contents = [
        b"<!doctype html><script>alert(1)</script>",
        b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>',
        picture("png")[:20],
        picture("tiff"),
        picture("png", size=(8001, 8000), compress_level=1),
    ]

    for content in contents:
        attachment = ok(upload(ada, content, "cat.png", headers={"Content-Type": "image/png"}))
        headers = fetch(ada, attachment).headers
        assert described(attachment) == (headers["Content-Type"], None, None)
        assert headers["Content-Type"] == "application/octet-stream"
        assert headers["Content-Disposition"].startswith("attachment;")
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert "sandbox" in headers["Content-Security-Policy"]


def test_a_header_that_goes_on_and_on_is_not_read_to_its_end(ada):
    photo, empty_segment = picture("jpeg"), b"\xff\xe5\0\2"
    usual, endless = (photo[:2] + empty_segment * count + photo[2:] for count in (1000, 100_000))

    assert described(ok(upload(ada, usual))) == ("image/jpeg", 40, 30)
    assert described(ok(upload(ada, endless))) == ("application/octet-stream", None, None)

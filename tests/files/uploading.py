import io

from PIL import ExifTags, Image

from benchmarks.rig.callers import ok
from tests.api.wire import head

UPLOADS = "/conversations/general/attachments"
MESSAGES = "/conversations/general/messages"


def upload(caller, content=b"Minutes", name="notes.txt", to="general", **options):
    path = f"/conversations/{to}/attachments"
    return caller.post(path, params={"name": name}, content=content, **options)


def share(caller, content=b"Minutes", to="general"):
    """A message that is one file."""
    attachment = ok(upload(caller, content, to=to))
    return ok(caller.post(f"/conversations/{to}/messages", {"attachmentIds": [attachment["id"]]}))


def fetch(caller, attachment, **options):
    return caller.get(f"/attachments/{attachment['id']}", **options)


def upload_head(caller, *headers):
    return head(caller, *headers, line=f"POST /v1{UPLOADS} HTTP/1.1".encode())


def picture(kind, orientation=1, size=(40, 30), **options):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    Image.new("L", size).save(file, kind, **{"exif": exif.tobytes(), **options})
    return file.getvalue()

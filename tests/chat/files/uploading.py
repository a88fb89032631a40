import io

from PIL import ExifTags, Image

from rig.callers import ok
from tests.http.wire import head

UPLOADS = "/conversations/general/attachments"
MESSAGES = "/conversations/general/messages"


def upload(caller, content=b"Minutes", name="notes.txt", to="general", query=None, **options):
    path = f"/conversations/{to}/attachments"
    return caller.post(path, params={"name": name, **(query or {})}, content=content, **options)


def share(caller, content=b"Minutes", to="general"):
    """A message that is one file."""
    attachment = ok(upload(caller, content, to=to))
    return ok(caller.post(f"/conversations/{to}/messages", {"attachmentIds": [attachment["id"]]}))


def fetch(caller, attachment, **options):
    return caller.get(f"/attachments/{attachment['id']}", **options)


def upload_head(caller, *headers, to="general"):
    line = f"POST /v1/conversations/{to}/attachments HTTP/1.1"
    return head(caller, *headers, line=line.encode())


def hold(deployment, tenant, user_id, size, count=1, **columns):
    """Adds the rows of files as a release that knows of no quota would, and stores no bytes."""
    deployment.sql(
        f"""
        INSERT INTO attachments (tenant_id, id, conversation_id, uploader_id, name, size,
            content_type{"".join(f", {name}" for name in columns)})
        SELECT tenant_id, gen_random_uuid(), %s, id, 'held', %s, ''{", %s" * len(columns)}
        FROM users, generate_series(1, %s) WHERE tenant_id = %s AND external_id = %s
        """,
        *(tenant.general, size, *columns.values(), count, tenant.id, user_id),
    )


def picture(kind, orientation=1, size=(40, 30), **options):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    Image.new("L", size).save(file, kind, **{"exif": exif.tobytes(), **options})
    return file.getvalue()

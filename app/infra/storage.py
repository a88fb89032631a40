"""Where files live: the folder or S3 bucket at RELAY_STORAGE_URL.

Importing this is cheap. The library behind it is loaded by the first use.
"""

from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import unquote

from ..core.errors import Forbidden, SetupError
from .environment import settings

if TYPE_CHECKING:
    from .stores.store import Store


def is_configured() -> bool:
    return settings().storage_url is not None


def storage() -> "Store":
    url = settings().storage_url
    if url is None:
        raise Forbidden(
            "This Relay has nowhere to keep files, because RELAY_STORAGE_URL is not set. "
            "Set it to s3://BUCKET, or to file:///FOLDER on a disk that lasts."
        )
    return store_at(url)


def tenant_prefix(tenant_id: str) -> str:
    """Every key of a tenant starts with this, so that deleting the tenant can find them all."""
    return f"tenants/{tenant_id}/"


@cache
def store_at(url: str) -> "Store":
    from .stores.bucket import Bucket  # noqa: PLC0415
    from .stores.folder import Folder  # noqa: PLC0415

    if url.startswith("s3://"):
        name, _, prefix = url.removeprefix("s3://").partition("/")
        return Bucket(name, prefix.strip("/"))
    return Folder(_path(url))


def read_from(location: str) -> IO[bytes]:
    """Opens any `s3://` URL or local path, seekably. Raises FileNotFoundError."""
    store, storage_key = _split(location)
    if not location.startswith("s3://"):
        _path(location).stat()  # to a store, a missing folder is an outage
    return store.open(storage_key)


def write_to(location: str) -> AbstractContextManager[IO[bytes]]:
    """Writes any `s3://` URL or local path, as `Store.writing` does."""
    store, storage_key = _split(location)
    return store.writing(storage_key)


def _split(location: str) -> tuple["Store", str]:
    if location.startswith("s3://"):
        bucket, _, storage_key = location.removeprefix("s3://").partition("/")
        if not storage_key or storage_key.endswith("/"):
            raise SetupError(f"{location} names no file. Use s3://BUCKET/NAME.")
        return store_at(f"s3://{bucket}"), storage_key
    path = _path(location)
    if path.exists() and not path.is_file():
        raise SetupError(f"{location} is not a regular file. Name one, such as acme.zip.")
    return store_at(path.parent.as_uri()), path.name


def _path(location: str) -> Path:
    if location.startswith("file://"):
        location = unquote(location.removeprefix("file://"))
    elif "://" in location:
        raise SetupError("A file's location must be a path, or start with s3:// or file://.")
    return Path(location).expanduser().resolve()

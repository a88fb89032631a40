"""An S3 server on loopback. It is moto's, which pip installs on every platform."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import urllib3

from app.cli.local.child import Child
from app.cli.local.ports import LOOPBACK, free_port

BUCKET = "relay"


@contextmanager
def s3_server(directory: Path) -> Iterator[dict[str, str]]:
    """Gives the settings that reach its empty bucket."""
    port = free_port()
    url = f"http://{LOOPBACK}:{port}"

    def has_bucket() -> bool:
        try:
            reply = urllib3.request(
                "PUT", f"{url}/{BUCKET}", headers={"Connection": "close"}, retries=False, timeout=30
            )
        except urllib3.exceptions.HTTPError:
            return False
        return reply.status == 200

    command = [sys.executable, "-m", "moto.server", "--host", LOOPBACK, "--port", str(port)]
    server = Child("moto", command, log=directory / f"s3-{port}.log", env={})
    server.wait_until(has_bucket)
    try:
        yield {
            "RELAY_STORAGE_URL": f"s3://{BUCKET}/chat",
            "AWS_ENDPOINT_URL": url,
            "AWS_REGION": "us-east-1",
            # With keys, the client asks no metadata service. If it ever did, it would ask here.
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_METADATA_ENDPOINT": url,
        }
    finally:
        server.stop()

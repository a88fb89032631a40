from datetime import timedelta
from functools import cache, partial
from itertools import islice
from typing import IO

import obstore
from obstore.store import S3Store

from .calls import PROMPT_SECONDS
from .store import KEYS_AT_A_TIME, Store

_PART_BYTES = 5 * 1024 * 1024  # the least that S3 takes; its 10,000 parts then hold 48 GiB


class Bucket(Store):
    """The AWS_ variables give its credentials, region and endpoint."""

    def __init__(self, name: str, prefix: str) -> None:
        self._client = cache(partial(_s3_client, name, prefix))

    def delete_prefix(self, prefix: str) -> None:
        while keys := [found.key for found in islice(self.list(prefix), KEYS_AT_A_TIME)]:
            self.delete(*keys)

    def _library(self) -> S3Store:
        return self._client(PROMPT_SECONDS)

    def _put(self, key: str, file: IO[bytes], patience: int, /) -> None:
        obstore.put(self._client(patience), key, file, chunk_size=_PART_BYTES, max_concurrency=1)

    def _delete(self, key: str) -> None:
        obstore.delete(self._library(), key)


def _s3_client(name: str, prefix: str, patience: int) -> S3Store:
    return S3Store(
        name,
        prefix=prefix or None,
        disable_bulk_delete=True,  # Google's S3 API has none, and it hides which key failed
        client_options={
            "allow_http": True,  # only if AWS_ENDPOINT_URL says http://
            "read_timeout": timedelta(seconds=patience),  # frees the thread of a call that hangs
        },
        # The default, three minutes, is longer than any caller waits.
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=PROMPT_SECONDS / 2)},
    )

"""A folder and a bucket behind one interface. Get one from `storage`.

A key is a path with `/` in it, and a prefix is a whole number of its parts. A missing file is
FileNotFoundError, and any other failure is StorageFailed. No call blocks other greenlets.
"""

import io
import os
import random
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, NamedTuple, cast

import obstore
from gevent.pool import Pool
from obstore.store import LocalStore, S3Store

from ...core.errors import StorageFailed
from .calls import PROMPT_SECONDS, Progress, deletes, failure, outage, reads, writes

_READ_AHEAD_BYTES = 1024 * 1024
_STEP_BYTES = 64 * 1024
KEYS_AT_A_TIME = 1000  # the most that S3 lists in one request
_DELETES_AT_A_TIME = 8
# For a write that no request waits on. An export may send its parts over a slow line.
_PATIENT_SECONDS = 30


class Stored(NamedTuple):
    key: str
    size: int


class Store(ABC):
    def open(self, key: str, *, read_ahead: int = _READ_AHEAD_BYTES) -> IO[bytes]:
        """A seekable file. If it is replaced meanwhile, reading fails and never mixes the two."""
        with self._confirming_absence(key):
            found = reads.call(lambda: obstore.head(self._library(), key))
        read = partial(self.read, key, version=found["e_tag"])
        return io.BufferedReader(_Ranges(read, found["size"]), read_ahead)

    def read(
        self,
        key: str,
        start: int,
        end: int,
        *,
        version: str | None = None,
        caller: str | None = None,
    ) -> bytes:
        """All of that range, in one request."""
        options: Any = {"range": (start, end)} | ({"if_match": version} if version else {})
        progress = Progress()

        def get() -> bytes:
            pieces = []
            for piece in obstore.get(self._library(), key, options=options).stream(_STEP_BYTES):
                progress.note()
                pieces.append(piece)
            return b"".join(pieces)

        with self._confirming_absence(key):
            data = reads.call(get, caller=caller, progress=progress)
        if len(data) != end - start:
            raise failure(f"{key} is shorter than it was")
        return data

    @contextmanager
    def writing(self, key: str) -> Iterator[IO[bytes]]:
        """A temporary file, which becomes `key` if the block ends without an error."""
        with tempfile.TemporaryFile() as file:
            yield file
            self.put(key, file)

    def put(self, key: str, file: IO[bytes], *, caller: str | None = None) -> None:
        """Stores all of a seekable file, durably, or else leaves `key` as it was.

        A `caller` is waiting for a reply, so a stall fails sooner. A stalled write may yet finish.
        """
        file.seek(0)
        patience = PROMPT_SECONDS if caller else _PATIENT_SECONDS
        progress = Progress()
        work = partial(self._put, key, cast("IO[bytes]", _Watched(file, progress)), patience)
        try:
            writes.call(work, caller=caller, patience=patience, progress=progress)
        except FileNotFoundError as error:
            raise failure(error) from None  # on a write, "not found" means the bucket
        outage.end()

    def list(self, prefix: str) -> Iterator[Stored]:
        """In no particular order."""
        with suppress(FileNotFoundError):  # a folder that nothing was written to yet
            pages = reads.call(
                lambda: obstore.list(self._library(), prefix, chunk_size=KEYS_AT_A_TIME)
            )
            while page := reads.call(lambda: next(pages, ())):
                yield from (Stored(found["path"], found["size"]) for found in page)

    def delete(self, *keys: str) -> None:
        """Deletes all that it can before it fails. A key that is already gone is no error."""
        if causes := self.delete_each(keys):
            raise StorageFailed(next(iter(causes.values())))

    def delete_each(self, keys: Iterable[str]) -> dict[str, str]:
        """Returns the storage keys that could not be deleted, each with its cause."""
        causes: dict[str, str] = {}
        last_success = Progress()

        def delete(key: str) -> None:
            if causes and last_success.seconds_ago() >= PROMPT_SECONDS:  # an outage
                causes[key] = next(iter(causes.values()))
                return
            try:
                with suppress(FileNotFoundError), self._confirming_absence(key):
                    deletes.call(partial(self._delete, key))
                last_success.note()
            except StorageFailed as error:
                causes[key] = error.detail

        # In a fixed order, a run of keys that always fail would look like an outage every time.
        shuffled = [*keys]
        random.shuffle(shuffled)
        Pool(_DELETES_AT_A_TIME).map(delete, shuffled)
        return causes

    @contextmanager
    def _confirming_absence(self, key: str) -> Iterator[None]:
        """Checks the storage, since a missing bucket or folder looks like a missing file."""
        try:
            yield
        except FileNotFoundError:
            try:
                reads.call(lambda: obstore.list_with_delimiter(self._library(), key))
            except FileNotFoundError as error:
                raise failure(error) from None
            raise

    @abstractmethod
    def delete_prefix(self, prefix: str) -> None: ...

    @abstractmethod
    def _library(self) -> LocalStore | S3Store: ...

    @abstractmethod
    def _put(self, key: str, file: IO[bytes], patience: int, /) -> None: ...

    @abstractmethod
    def _delete(self, key: str) -> None: ...


class _Ranges(io.RawIOBase):
    """Each read is a request of its own, so a slow reader holds no thread or connection."""

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read = read
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("Cannot seek to before the start.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self._next(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._next(self._size)

    def _next(self, count: int) -> bytes:
        end = min(self._position + count, self._size)
        if end <= self._position:
            return b""
        data = self._read(self._position, end)
        self._position += len(data)
        return data


class _Watched(io.BufferedIOBase):
    """A file that is being stored. Each read shows that storage has taken the bytes before it."""

    def __init__(self, file: IO[bytes], progress: Progress) -> None:
        self._file = file
        self._progress = progress

    def read(self, size: int | None = -1) -> bytes:
        self._progress.note()
        return self._file.read(-1 if size is None else size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

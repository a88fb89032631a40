"""A folder and a bucket behind one interface. Get one from `storage`.

A key is a path with `/` in it, and a prefix is a whole number of its parts. A missing file is
FileNotFoundError, and any other failure is StorageFailed. No call blocks other greenlets.
"""

import fcntl
import io
import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import obstore
from gevent.lock import BoundedSemaphore
from gevent.threadpool import ThreadPool
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from ..core.errors import StorageFailed
from .loops import Outage

T = TypeVar("T")


# Each thread holds up to two parts, so together these bound what a process spends on writes.
_THREADS = 4
_QUEUE_SECONDS = 20  # so that storage which hangs cannot make callers pile up
_PART_BYTES = 5 * 1024 * 1024  # the least that S3 takes; its 10,000 parts then hold 48 GiB
_READ_AHEAD_BYTES = 1024 * 1024
_KEYS_AT_A_TIME = 1000  # the most that S3 lists or deletes in one request

# Not the hub's own pool: slow storage would hold up its DNS lookups.
_threads = ThreadPool(_THREADS)
_free_threads = BoundedSemaphore(_THREADS)
_outage = Outage("Storage")


class Stored(NamedTuple):
    key: str
    size: int


class Store(ABC):
    def open(self, key: str, *, read_ahead: int = _READ_AHEAD_BYTES) -> IO[bytes]:
        """A seekable file. If it is replaced meanwhile, reading fails and never mixes the two."""
        found = _call(lambda: obstore.head(self._library(), key))

        def read(start: int, end: int) -> bytes:
            options: Any = {"range": (start, end), "if_match": found["e_tag"]}
            return bytes(obstore.get(self._library(), key, options=options).bytes())

        return io.BufferedReader(_Ranges(read, found["size"]), read_ahead)

    @contextmanager
    def writing(self, key: str) -> Iterator[IO[bytes]]:
        """A temporary file, which becomes `key` if the block ends without an error."""
        with tempfile.TemporaryFile() as file:
            yield file
            self.put(key, file)

    def put(self, key: str, file: IO[bytes]) -> None:
        """Stores all of a seekable file, durably, or else leaves `key` as it was."""
        file.seek(0)
        try:
            _call(partial(self._put, key, file))
        except FileNotFoundError as error:
            raise _failure(error) from None  # it is the bucket that is missing
        _outage.end()

    def list(self, prefix: str) -> Iterator[Stored]:
        """In no particular order."""
        with suppress(FileNotFoundError):  # a folder that nothing was written to yet
            pages = _call(lambda: obstore.list(self._library(), prefix, chunk_size=_KEYS_AT_A_TIME))
            while page := _call(lambda: next(pages, ())):
                yield from (Stored(found["path"], found["size"]) for found in page)

    def delete(self, *keys: str) -> None:
        """A key that is already gone is no error."""
        if keys:
            _call(partial(self._delete, keys))

    @abstractmethod
    def delete_prefix(self, prefix: str) -> None: ...

    @abstractmethod
    def _library(self) -> LocalStore | S3Store: ...

    @abstractmethod
    def _put(self, key: str, file: IO[bytes]) -> None: ...

    @abstractmethod
    def _delete(self, keys: Sequence[str]) -> None: ...


class Bucket(Store):
    """The AWS_ variables give its credentials, region and endpoint."""

    def __init__(self, name: str, prefix: str) -> None:
        self._store = _call(
            lambda: S3Store(
                name,
                prefix=prefix or None,
                client_options={"allow_http": True},  # only if AWS_ENDPOINT_URL says http://
                # The default, three minutes, is longer than any caller waits.
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            )
        )

    def delete_prefix(self, prefix: str) -> None:
        pages = obstore.list(self._store, prefix, chunk_size=_KEYS_AT_A_TIME)
        while page := _call(lambda: next(pages, ())):
            self.delete(*(found["path"] for found in page))

    def _library(self) -> S3Store:
        return self._store

    def _put(self, key: str, file: IO[bytes]) -> None:
        obstore.put(self._store, key, file, chunk_size=_PART_BYTES, max_concurrency=1)

    def _delete(self, keys: Sequence[str]) -> None:
        obstore.delete(self._store, keys)


class Folder(Store):
    """Writes by itself: the library never syncs, and cannot delete what a killed write left."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def delete_prefix(self, prefix: str) -> None:
        while _call((self._root / prefix).exists):
            with suppress(FileNotFoundError):  # another process is deleting it too
                _call(partial(shutil.rmtree, self._root / prefix))

    def _library(self) -> LocalStore:
        self._root.stat()
        return LocalStore(self._root)

    def _put(self, key: str, file: IO[bytes]) -> None:
        path, unfinished = self._root / key, self._unfinished(key)
        _make_folder(path.parent)
        with _synced(path.parent) as folder:
            fcntl.flock(folder, fcntl.LOCK_EX)  # two writers of a key would share `unfinished`
            unfinished.unlink(missing_ok=True)
            try:
                with open(unfinished, "xb", opener=partial(os.open, mode=0o600)) as copy:
                    shutil.copyfileobj(file, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)

    def _delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            (self._root / key).unlink(missing_ok=True)
            self._unfinished(key).unlink(missing_ok=True)

    def _unfinished(self, key: str) -> Path:
        return self._root / f"{key}#0"  # the library does not list such names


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
        data = _call(partial(self._read, self._position, end))
        self._position += len(data)
        return data


def _make_folder(path: Path) -> None:
    if not path.is_dir():
        _make_folder(path.parent)
        with _synced(path.parent):
            path.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def _synced(folder: Path) -> Iterator[int]:
    """A new name survives a power cut only once its folder is synced."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _call(work: Callable[[], T]) -> T:
    def outcome() -> T | Exception:
        try:
            return work()
        except (OSError, BaseError, ValueError) as error:
            return error  # the pool would print it if it were raised

    if not _free_threads.acquire(timeout=_QUEUE_SECONDS):
        raise _failure(TimeoutError(f"earlier calls have kept it busy for {_QUEUE_SECONDS} s"))
    try:
        result: T | Exception = _threads.apply(outcome)
    finally:
        _free_threads.release()
    if isinstance(result, FileNotFoundError):
        raise result
    if isinstance(result, Exception):
        raise _failure(result) from None
    return result


def _failure(error: Exception) -> StorageFailed:
    # After its first line, the library's message is a dump of its own structures.
    cause = str(error).partition("\n")[0]
    _outage.begin(cause)
    return StorageFailed(f"Storage failed: {cause}")

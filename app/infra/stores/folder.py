import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from obstore.store import LocalStore

from .calls import deletes, reads
from .store import Store


class Folder(Store):
    """Writes without obstore, which never syncs and cannot delete what a killed write left."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def delete_prefix(self, prefix: str) -> None:
        while reads.call((self._root / prefix).exists):
            with suppress(FileNotFoundError):  # another process is deleting it too
                deletes.call(partial(shutil.rmtree, self._root / prefix))

    def _library(self) -> LocalStore:
        self._root.stat()
        return LocalStore(self._root)

    def _put(self, key: str, file: IO[bytes], _patience: int, /) -> None:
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

    def _delete(self, key: str) -> None:
        (self._root / key).unlink(missing_ok=True)
        self._unfinished(key).unlink(missing_ok=True)

    def _unfinished(self, key: str) -> Path:
        return self._root / f"{key}#0"  # the library does not list such names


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

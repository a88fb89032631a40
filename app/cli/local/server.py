"""What the local Postgres and Redis have in common."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from .child import Child
from .errors import LocalServerError
from .ports import free_port


class LocalServer(ABC):
    """A server on loopback, with its files in `directory` and one port across restarts."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self.directory.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self._child: Child | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    @abstractmethod
    def url(self) -> str:
        """The address for clients, password included."""

    @property
    def pid(self) -> int:
        if self._child is None:
            raise LocalServerError(f"{type(self).__name__} has not been started.")
        return self._child.pid

    def start(self) -> None:
        """Return when the server accepts connections. Starting twice is harmless."""
        if self._child and self._child.is_running:
            return
        self.stop()  # Clears up after a server that was killed from outside.
        self._child = self._spawn()
        self._child.wait_until(self._accepts_connections)

    def stop(self) -> None:
        """Return when the server has exited."""
        if self._child:
            self._child.stop()

    @abstractmethod
    def _spawn(self) -> Child: ...

    @abstractmethod
    def _accepts_connections(self) -> bool: ...

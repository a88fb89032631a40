"""How a feature sets off one that it may not import. `factory.py` connects the receivers."""

from collections.abc import Callable
from typing import Generic, ParamSpec

Arguments = ParamSpec("Arguments")


class Signal(Generic[Arguments]):
    """Receivers run in the sender's greenlet, and in its transaction if it has one."""

    def __init__(self) -> None:
        self._receivers: list[Callable[Arguments, object]] = []

    def connect(self, receiver: Callable[Arguments, object]) -> None:
        if receiver not in self._receivers:
            self._receivers.append(receiver)

    def send(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        for receiver in self._receivers:
            receiver(*arguments, **options)

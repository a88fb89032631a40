from collections.abc import Callable
from typing import TypeAlias

# Called after each batch of long work, with the kind of item and how many were in the batch.
Progress: TypeAlias = Callable[[str, int], None]


def unwatched(_what: str, _count: int) -> None:
    pass

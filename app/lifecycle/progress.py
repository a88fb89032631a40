from collections.abc import Callable
from typing import TypeAlias

# Long work calls it after each batch, with what it has handled and how many more of those.
Progress: TypeAlias = Callable[[str, int], None]


def unwatched(_what: str, _count: int) -> None:
    pass

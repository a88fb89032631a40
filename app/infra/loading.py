"""Makes a process start sooner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """For imports. What they create is never garbage, so no collection needs to look at it.

    Collections would otherwise take a third of a short command's time, during it and at its exit.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

"""The SQL functions in `functions/`, of which each release has a copy under names of its own.

Source says `relay_send(…)` and Postgres is given `relay_send_1a2b3c4d(…)`. So a deploy never
changes a function under the release that is still serving.
"""

import hashlib
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, event

from ..infra.resources import folder

_SOURCE = "\n".join(
    path.read_text(encoding="utf-8")
    for path in sorted((Path(__file__).parent / "functions").glob("*.sql"))
)
# Revisions count towards the suffix, so a release that finds its functions has its tables too.
_REVISIONS = sorted(path.stem for path in folder("migrations").glob("versions/[0-9]*.py"))

SUFFIX = hashlib.sha256("\n".join([_SOURCE, *_REVISIONS]).encode()).hexdigest()[:8]
NAMES = frozenset(re.findall(r"^CREATE (?:OR REPLACE )?FUNCTION (\w+)", _SOURCE, re.MULTILINE))

# A call, or in a function's body one of its own arguments: `relay_send.tenant`.
_USE = re.compile(rf"\b(?:{'|'.join(sorted(NAMES))})(?=\s*\(|\.\w)")


@lru_cache(maxsize=512)
def versioned(statement: str) -> str:
    """Takes a statement without its parameters, since users' text must stay as it is."""
    return _USE.sub(rf"\g<0>_{SUFFIX}", statement)


def definitions() -> str:
    return versioned(_SOURCE)


def use_own_version(engine: Engine) -> None:
    event.listen(engine, "before_cursor_execute", _rename, retval=True)


def _rename(
    _connection: Any, _cursor: Any, statement: str, parameters: Any, _context: Any, _is_many: bool
) -> tuple[str, Any]:
    # A bulk insert's statement is long and seldom repeats, so it is kept out of the cache.
    return versioned(statement) if "relay_" in statement else statement, parameters

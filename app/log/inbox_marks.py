"""The cursor of an operator's feed, which spans tenants and so has no single log to point into.

It is a fingerprint for each of the operator's most recently active tenants. A tenant that changes
becomes the most recent, so its fingerprint is always among those compared.
"""

import hashlib
import re
from typing import TypeAlias

from ..core.cursors import not_a_cursor

# Each tenant's slug, and the newest of its events that the operator can see. Newest first.
InboxMarks: TypeAlias = dict[str, str]

MARKED_TENANTS = 50  # keeps the cursor short enough for a URL
_PREFIX = "inbox-"


def pack_marks(marks: InboxMarks) -> str:
    return _PREFIX + "".join(_fingerprint(*mark) for mark in marks.items())


def changed_tenants(cursor: str, marks: InboxMarks) -> list[str | None]:
    """None stands for a tenant that is gone, which a fingerprint cannot name."""
    if not re.fullmatch(rf"{_PREFIX}([0-9a-f]{{12}})*", cursor):
        raise not_a_cursor(cursor)
    seen = set(re.findall(".{12}", cursor.removeprefix(_PREFIX)))
    changed: list[str | None] = [
        tenant for tenant, event_id in marks.items() if _fingerprint(tenant, event_id) not in seen
    ]
    return changed or ([None] if len(marks) < len(seen) else [])


def _fingerprint(tenant: str, event_id: str) -> str:
    return hashlib.blake2s(f"{tenant} {event_id}".encode(), digest_size=6).hexdigest()

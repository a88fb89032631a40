"""Finds what may be mentions. An id can hold almost any character, so only the list of members
can say where one ends: this gives each possible reading, and Postgres picks the longest.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise

_LONGEST_ID = 255
# Enough for an id of sixteen words, or of sixteen Chinese characters.
_MOST_READINGS = 16
_LINK_OR_AT_SIGN = re.compile(r"https?://[!-~]+|@")
# Between two letters, these are part of a name: `@bo.smith` does not mention `bo`.
_JOINERS = ".-+|@"
# Scripts in which a name touches its neighbours: Thai, Lao, Myanmar, Khmer, Chinese, Japanese
# and Korean. The variation selectors, which end an emoji, are no part of a word either.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003ffff\ufe00-\ufe0f]"
)


def candidates(body: str) -> list[list[str]] | None:
    """For each `@` that is not in a link or an e-mail address, the ids that it could mean."""
    if "@" not in body:
        return None
    starts = [
        found.start()
        for found in _LINK_OR_AT_SIGN.finditer(body)
        if found[0] == "@" and not _follows_a_word(body, found.start())
    ]
    # Each text stops at the next `@`, so there are never more readings than characters.
    texts = (body[start + 1 : end] for start, end in pairwise([*starts, len(body)]))
    readings = (list(islice(_readings(text), _MOST_READINGS)) for text in texts)
    return [names for names in readings if names] or None


def _readings(text: str) -> Iterator[str]:
    if text[:1].isspace():
        return
    for end in range(1, min(len(text), _LONGEST_ID) + 1):
        last, following, beyond = text[end - 1], text[end : end + 1], text[end + 1 : end + 2]
        goes_on = _is_in_word(following) or (following in _JOINERS and _is_in_word(beyond))
        if not last.isspace() and (not goes_on or _UNSPACED.match(last)):
            yield text[:end]


def _follows_a_word(body: str, place: int) -> bool:
    return _is_in_word(body[max(0, place - 3) : place].rstrip("+-")[-1:])


def _is_in_word(character: str) -> bool:
    if not character or _UNSPACED.match(character):
        return False
    is_accent = unicodedata.category(character) in ("Mn", "Mc")
    return character.isalnum() or character == "_" or is_accent

"""What a search asks for, how Postgres is told, and where a message matches it."""

import re
from collections import defaultdict
from typing import Annotated, NamedTuple

from msgspec import Meta

from ..chat.messages.shapes import Message
from ..core.errors import InvalidPayload
from ..core.names import ExternalIdField
from ..core.shapes import PageQuery, Reply
from .words import is_lone_letter, placed_words, words

# This many characters, percent-encoded, always fit in the 4 KB request line.
MAX_QUERY_CHARACTERS = 255

# Phones and input methods turn a typed " into any of these.
_QUOTE = re.compile('["“”„«»「」『』\N{FULLWIDTH QUOTATION MARK}]')


class SearchQuery(PageQuery, kw_only=True):
    q: Annotated[
        str,
        Meta(
            min_length=1,
            max_length=MAX_QUERY_CHARACTERS,
            description='Words and "quoted phrases", all of which a message must have.',
            examples=["lunch"],
        ),
    ]
    conversation: (
        Annotated[str, Meta(description="Only in this one: an id, a slug or `@userId`.")] | None
    ) = None
    sender: ExternalIdField | None = None
    before: Annotated[str, Meta(description="Messages older than this id.")] | None = None


class Match(Reply):
    """A part of `body`, in code points from 0. `end` is the first one after it."""

    start: int
    end: int


class FoundMessage(Message, kw_only=True):
    matches: Annotated[list[Match], Meta(description="In order, and never overlapping.")] = []  # noqa: RUF012


class SearchPage(Reply):
    messages: Annotated[list[FoundMessage], Meta(description="Newest first.")]
    next_cursor: Annotated[str | None, Meta(description="Pass it as `before`. Null at the end.")]


class Phrase(NamedTuple):
    """Words that must follow one another. Most phrases are one word long."""

    words: tuple[str, ...]
    # The phrase ends in one letter of a script without spaces, which any letter may follow.
    is_open: bool


def parse(query: str) -> list[Phrase]:
    """Nothing but quotation marks has a meaning, and one left open runs to the end."""
    if not query.strip():
        raise InvalidPayload("`q` is only white space. Give a word to look for.")
    parts = _QUOTE.split(query)
    pieces = [*" ".join(parts[::2]).split(), *parts[1::2]]
    return list(dict.fromkeys(_phrase(found) for found in map(words, pieces) if found))


def _phrase(found: list[str]) -> Phrase:
    is_open = is_lone_letter(found[-1])
    if is_open and len(found) > 1 and found[-2] != found[-1] and found[-2].endswith(found[-1]):
        return Phrase(tuple(found[:-1]), is_open=False)  # the last pair has that letter already
    return Phrase(tuple(found), is_open)


# Folding leaves no quotation mark or backslash in a word, so neither form needs escapes.
# The sender is one more word, which no text can hold, since folding leaves no @ either.


def as_tsvector(body: str, sender: str) -> str:
    placed = [f"'{word}':{place}" for place, word in enumerate(words(body), 1)]
    return f"'@{sender}' {' '.join(placed)}"


def as_tsquery(phrases: list[Phrase], sender: str | None) -> str:
    parts = [
        " <-> ".join(f"'{word}'" for word in phrase.words) + (":*" if phrase.is_open else "")
        for phrase in phrases
    ]
    return " & ".join([*parts, f"'@{sender}'"] if sender else parts)


def matches(body: str, phrases: list[Phrase]) -> list[Match]:
    placed = list(placed_words(body))
    texts = tuple(word.text for word in placed)
    by_initial = defaultdict(list)  # or each phrase of a long query would read the whole message
    for place, text in enumerate(texts):
        by_initial[text[0]].append(place)
    spans = []
    for wanted, is_open in phrases:
        lead, last = wanted[:-1], wanted[-1]
        for place in by_initial[last[0]]:
            is_last = texts[place].startswith(last) if is_open else texts[place] == last
            if is_last and place >= len(lead) and texts[place - len(lead) : place] == lead:
                end = (is_open and placed[place].first_end) or placed[place].end
                spans.append((placed[place - len(lead)].start, end))
    merged: list[Match] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1].end:
            merged[-1].end = max(merged[-1].end, end)
        else:
            merged.append(Match(start, end))
    return merged

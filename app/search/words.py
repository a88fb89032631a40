"""Text as search sees it. Messages, queries and marks all go through here, so they agree.

It is not left to Postgres, whose idea of a letter and of case depends on the database's locale.
A change to what `words` returns needs a migration that queues every message again.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

# Postgres refuses a word of 2 KiB. This many characters tell any two hashes apart.
_LONGEST_WORD = 100
_MOST_CHARACTERS_REMEMBERED = 20_000

# Scripts without spaces between words, and Korean, whose particles join the word before.
_UNSPACED = (
    r"\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar, Khmer
    r"\u1100-\u11ff\u3040-\u312f\u31f0-\u31ff"  # Hangul (decomposed), kana, Bopomofo
    r"\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_RUN = re.compile(f"([{_UNSPACED}]+)|[^ {_UNSPACED}]+")
# A Hangul syllable, a kana with its voicing mark, or any other one character.
_LETTER = re.compile(r"[\u1100-\u115f][\u1160-\u11ff]{1,2}|.[\u3099\u309a]?")

# Marks that people leave out when they type. An Indic or Thai vowel sign is not one of them.
_IGNORED = re.compile(
    r"[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"  # accents
    r"\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points
    r"\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc"  # Arabic vowels and stretching
    r"\ufe00-\ufe0f\U000e0100-\U000e01ef\U0001f3fb-\U0001f3ff]"  # variants and skin tones
)
# Letters that Unicode does not decompose, and those that differ only by keyboard.
_PLAIN = str.maketrans(
    {
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ħ": "h",
        "æ": "ae",
        "œ": "oe",
        "\N{LATIN SMALL LETTER DOTLESS I}": "i",
        "\N{ARABIC LETTER FARSI YEH}": "\N{ARABIC LETTER YEH}",
        "\N{ARABIC LETTER ALEF MAKSURA}": "\N{ARABIC LETTER YEH}",
        "\N{ARABIC LETTER KEHEH}": "\N{ARABIC LETTER KAF}",
        "\N{MODIFIER LETTER APOSTROPHE}": " ",
        "\N{ZERO WIDTH NON-JOINER}": " ",  # Persian's half space, often typed as a whole one
    }
)


class Word(NamedTuple):
    text: str
    start: int
    end: int
    # Where its first letter ends, in a script without spaces.
    first_end: int | None


def words(text: str) -> list[str]:
    """Folded, in order. A run without spaces gives each letter joined to the next, if any."""
    folded = _fold(text)
    if folded.isascii() or not _IS_UNSPACED.search(folded):
        return [word[:_LONGEST_WORD] for word in folded.split()]
    found: list[str] = []
    for run in _RUN.finditer(folded):
        if run[1]:
            letters = _LETTER.findall(run[1])
            found += map(str.__add__, letters, [*letters[1:], ""])
        else:
            found.append(run[0][:_LONGEST_WORD])
    return found


def placed_words(text: str) -> Iterator[Word]:
    """The same words, each with its place in `text`."""
    origins = [place for place, character in enumerate(text) for _ in _FOLDED[ord(character)]]

    def end_of(stop: int) -> int:
        """Takes in the accents and skin tones that folding dropped."""
        end = origins[stop - 1] + 1
        while end < len(text) and not _FOLDED[ord(text[end])]:
            end += 1
        return end

    for run in _RUN.finditer(_fold(text)):
        start = run.start()
        if not run[1]:
            yield Word(run[0][:_LONGEST_WORD], origins[start], end_of(run.end()), None)
            continue
        letters = _LETTER.findall(run[1])
        for letter, following in zip(letters, [*letters[1:], ""], strict=True):
            middle = start + len(letter)
            end = end_of(middle + len(following))
            yield Word(letter + following, origins[start], end, end_of(middle))
            start = middle


def is_lone_letter(word: str) -> bool:
    """Whether it is the last of a run without spaces."""
    return bool(_IS_UNSPACED.match(word) and _LETTER.fullmatch(word))


def _fold(text: str) -> str:
    # All is decomposed by now, so this only puts marks in order, and changes no length.
    return unicodedata.normalize("NFD", text.translate(_FOLDED))


def _fold_character(character: str) -> str:
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", character))
    folded = "".join(map(_keep, bare.casefold().translate(_PLAIN)))
    # Or "Relay™" would be the one word "relaytm".
    return f" {folded} " if folded and unicodedata.category(character) == "So" else folded


def _keep(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category[0] in "LMN" or (category == "Cn" and _IS_UNSPACED.match(character)):
        return character
    if category in ("So", "Cn"):  # an emoji is a word, even one newer than this Python
        return f" {character} "
    return "" if category == "Cf" else " "


class _FoldedCharacters(dict[int, str]):
    """A table for `str.translate` that fills as it is used. All of Unicode would take 100 MB."""

    def __missing__(self, code: int) -> str:
        if len(self) >= _MOST_CHARACTERS_REMEMBERED:
            self.clear()
        self[code] = _fold_character(chr(code))
        return self[code]


_FOLDED = _FoldedCharacters()

"""Generated chat whose words are as unevenly used as those of real text (Zipf's law)."""

import itertools
import random

_VOCABULARY = 100_000
_CHINESE_SHARE = 0.1
_SYLLABLES = [start + vowel for start in "bcdfghjklmnprstvwz" for vowel in "aeiou"]


class Chatter:
    """Nine messages in ten have spaced words, 16 on average. The tenth is in Chinese characters."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        spellings = (itertools.product(_SYLLABLES, repeat=length) for length in (1, 2, 3))
        self.words = [*map("".join, itertools.islice(itertools.chain(*spellings), _VOCABULARY))]
        self._weights = _zipf(_VOCABULARY)
        characters, weights = [chr(0x4E00 + n) for n in range(3500)], _zipf(3500)
        self._chinese = [
            "".join(self.random.choices(characters, cum_weights=weights, k=1 + rank % 3))
            for rank in range(_VOCABULARY)
        ]

    def message(self) -> str:
        length = min(300, 1 + int(self.random.lognormvariate(2.4, 0.8)))
        is_chinese = self.random.random() < _CHINESE_SHARE
        vocabulary = self._chinese if is_chinese else self.words
        words = self.random.choices(vocabulary, cum_weights=self._weights, k=length)
        return "".join(words) + "。" if is_chinese else " ".join(words).capitalize() + "."

    def phrase(self, length: int) -> str:
        while len(words := self.message()[:-1].split()) <= length:
            pass
        start = self.random.randrange(len(words) - length)
        return '"' + " ".join(words[start : start + length]) + '"'

    def two_characters(self) -> str:
        while (text := self.message()).isascii() or len(text) < 4:
            pass
        start = self.random.randrange(len(text) - 2)
        return text[start : start + 2]


def _zipf(count: int) -> list[float]:
    return list(itertools.accumulate(1 / (rank + 1) for rank in range(1, count + 1)))

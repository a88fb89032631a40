"""Tells a key that a generator made from one that a person typed."""

import hashlib
import re
import string

from .errors import SetupError

_SHORTEST = 32  # 128 bits in hexadecimal
# Of 32 random hexadecimal digits, about 31 are pieces of their own. The chance of fewer than this
# is below one in a billion.
_FEWEST_PIECES = 15
_SHORTEST_RUN = 3

_RUNS = " ".join(
    (
        string.digits + string.ascii_lowercase,
        "1234567890qwertyuiopasdfghjklzxcvbnm",
        "1qaz2wsx3edc4rfv5tgb6yhn7ujm8ik9ol0p",
        "a1b2c3d4e5f6g7h8i9j0",
    )
)
# What placeholders are made of.
_WORDS = """
    a admin an and api app at be before change changeme characters chars chat default demo deploy
    dev development do dummy enough example for generate goes here in insecure insert is it keep
    key least letmein local long me metrics must my never not of only own password placeholder
    please prod production put random real really relay replace safe sample secret secure set
    should some something staging string strong super test testing that the this to token unique
    use value very with your
""".split()  # noqa: SIM905 (a list would take a line for each)


def require_strong(keys: dict[str, str | None]) -> None:
    """`keys` maps each setting's name to its value."""
    problems = [
        f"{name} {weakness}. Set it to the output of `openssl rand -hex 32`.{_consequence(name)}"
        for name, key in keys.items()
        if key is not None and (weakness := _weakness(key))
    ]
    if problems:
        raise SetupError("\n".join(problems))


def _weakness(key: str) -> str | None:
    if len(key) < _SHORTEST:
        return f"is shorter than {_SHORTEST} characters, so it could be guessed"
    plain = re.sub(r"[-_. ]", "", key.lower())
    if not _has_enough_pieces(plain) or _is_hash_of_a_word(plain):
        return "is a pattern or a placeholder, so it could be guessed"
    return None


def _has_enough_pieces(text: str) -> bool:
    """A piece is one guess: a word, a run such as `1234`, a repeat, or else a single character."""
    start = 0
    for _ in range(_FEWEST_PIECES):
        if start >= len(text):
            return False
        word = max((len(word) for word in _WORDS if text.startswith(word, start)), default=1)
        start += max(word, _run_length(text, start))
    return True


def _run_length(text: str, start: int) -> int:
    """How much from `start` on follows from a well-known order or from what came before."""
    end = start
    while end < len(text):
        run = text[start : end + 1]
        if not (run in _RUNS or run[::-1] in _RUNS or run in text[:end]):
            break
        end += 1
    return end - start if end - start >= _SHORTEST_RUN else 0


def _is_hash_of_a_word(text: str) -> bool:
    """As `echo secret | sha256sum` makes."""
    return any(
        hashlib.new(algorithm, f"{word}{end}".encode(), usedforsecurity=False).hexdigest() == text
        for algorithm in ("md5", "sha1", "sha256")
        for word in ("", *_WORDS)
        for end in ("", "\n")
    )


def _consequence(name: str) -> str:
    if name != "SECRET_KEY":
        return ""
    return (
        " If tenants already exist, that changes their signing secrets and webhook secrets: "
        'see "Changing SECRET_KEY" in docs/settings.md.'
    )

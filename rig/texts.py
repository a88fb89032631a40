"""What the benchmarks say. Filler would hide the cost of mentions, escaping and indexing."""

import json
import os
import re
from functools import cache
from pathlib import Path

from .deployment import CHECKOUT

_MENTION_EVERY = 5


def chat_line(number: int) -> str:
    """Every fifth mentions one of the users `u0` to `u99`."""
    line = _lines()[number % len(_lines())]
    turn, place = divmod(number, _MENTION_EVERY)
    return line if place else f"@u{turn % 100} {line}"


def source() -> str:
    return "chat.jsonl" if "RELAY_TEST_DATA" in os.environ else "the sentences of docs/"


@cache
def _lines() -> list[str]:
    """Real chat has a licence of its own, so without it the manual's prose stands in."""
    if folder := os.environ.get("RELAY_TEST_DATA"):
        with Path(folder, "chat.jsonl").open(encoding="utf-8") as file:
            lines = [json.loads(line)["body"] for line in file]
    else:
        pages = (page.read_text(encoding="utf-8") for page in sorted(CHECKOUT.glob("docs/*.md")))
        lines = re.findall(r"[A-Z][^.|#]{20,300}\.", " ".join(" ".join(pages).split()))
    return [line.replace("~", "-") for line in lines]  # the load generator counts that mark

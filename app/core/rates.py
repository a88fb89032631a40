import re
from typing import NamedTuple

from .errors import SetupError

_PERIODS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


class Rate(NamedTuple):
    requests: int
    period: str

    @property
    def seconds(self) -> int:
        return _PERIODS[self.period]


def parse_rate(text: str) -> Rate:
    found = re.fullmatch(rf"([1-9][0-9]*) *(?:/|per) *({'|'.join(_PERIODS)})s?", text.lower())
    if found is None:
        raise SetupError("RELAY_RATE_LIMIT must look like 600/minute or 50/second.")
    return Rate(int(found[1]), found[2])

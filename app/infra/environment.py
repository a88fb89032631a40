"""This process's settings."""

import os
from functools import cache

from ..core.settings import Settings


@cache
def settings() -> Settings:
    return Settings.from_environment(os.environ)

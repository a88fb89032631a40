"""Prints constraints.txt with each of requirements.txt at the lowest version that it allows."""

import re
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def _versions(file, operator):
    pattern = rf"^([\w-]+)(?:\[\w+\])?{operator}([^,\n]+)"
    found = re.findall(pattern, (CHECKOUT / file).read_text(), re.MULTILINE)
    return {name.lower(): version for name, version in found}


if __name__ == "__main__":
    lowest = _versions("constraints.txt", "==") | _versions("requirements.txt", ">=")
    sys.stdout.writelines(f"{name}=={version}\n" for name, version in lowest.items())

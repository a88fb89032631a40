"""The Range header, as RFC 9110 has it. Werkzeug's parser refuses some that are valid."""

import re

from ....core.errors import InvalidPayload

_RANGE = re.compile(r"([0-9]{0,100})-([0-9]{0,100})")


class Unsatisfiable(InvalidPayload):
    status = 416


def part_asked_for(header: str, size: int) -> range | None:
    """None means the whole file: a server may ignore what is malformed, or is several parts."""
    unit, _, listed = header.partition("=")
    specs = [spec.strip() for spec in listed.split(",") if spec.strip()]
    if unit.lower() != "bytes" or not specs or not size:
        return None
    parts = [_part(spec, range(size)) for spec in specs]
    if None in parts:
        return None
    satisfiable = [part for part in parts if part]
    if not satisfiable:
        raise Unsatisfiable(f"The file has {size} bytes. Ask for a Range within 0-{size - 1}.")
    return satisfiable[0] if len(satisfiable) == 1 else None


def _part(spec: str, whole: range) -> range | None:
    match = _RANGE.fullmatch(spec)
    if match is None or spec == "-":
        return None
    first, last = match.groups()
    if not first:
        return whole[max(len(whole) - int(last), 0) :]
    if not last:
        return whole[int(first) :]
    return whole[int(first) : int(last) + 1] if int(first) <= int(last) else None

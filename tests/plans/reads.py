"""What Postgres really read, taken from the plans that auto_explain writes to its log."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

EXPLAINING = {
    "shared_preload_libraries": "auto_explain",
    "auto_explain.log_min_duration": "0",
    "auto_explain.log_nested_statements": "on",
    "auto_explain.log_analyze": "on",
    "auto_explain.log_buffers": "on",
    "auto_explain.log_verbose": "on",
    "auto_explain.log_timing": "off",
    "auto_explain.log_format": "json",
    "log_line_prefix": "%a %p ",  # the application's name leaves out the test's own statements
}

# Only a statement inside a function, a trigger or a foreign key's check has a context.
_ENTRY = re.compile(
    r"^relay (\d+) LOG: .* plan:\n((?:\t.*\n)+?\t}\n)(relay \1 CONTEXT)?", re.MULTILINE
)
# Entries that an index passes over are in no count of rows, so they are told from its pages.
_PAGES_OF_A_PROBE = 6
_ENTRIES_ON_A_PAGE = 25


class Scan(NamedTuple):
    rows: int
    description: str


class Statement(NamedTuple):
    """One that Relay sent, with the scans of all that it set off."""

    text: str
    scans: list[Scan]

    @property
    def rows(self):
        return sum(scan.rows for scan in self.scans)

    def __str__(self):
        totals = defaultdict(int)
        for scan in self.scans:
            totals[scan.description] += scan.rows
        worst = max(totals, key=totals.get)
        return f"{self.rows} rows for {self.text[:200]}\n    {totals[worst]} by {worst}"


class Log:
    def __init__(self, file):
        self._file = file
        self._unfinished = ""
        self._inner_scans = defaultdict(list)  # by process, until their statement ends

    def skip(self):
        self._file.read()
        self._unfinished = ""
        self._inner_scans.clear()

    def statements(self):
        """Those that have ended since the last call."""
        ended, written, end = [], self._unfinished + self._file.read(), 0
        for match in _ENTRY.finditer(written):
            (process, entry, is_inner), end = match.groups(), match.end()
            explained = json.loads(entry)
            self._inner_scans[process] += scans_of(explained["Plan"])
            if not is_inner:
                text = " ".join(explained["Query Text"].split())
                text = re.sub(r"^(SET [^;]*; ?)+", "", text)
                ended.append(Statement(text, self._inner_scans.pop(process)))
        self._unfinished = written[end:]
        return ended


def scans_of(node):
    children = node.get("Plans", [])
    for child in children:
        yield from scans_of(child)
    # A bitmap's rows are counted at its index.
    if node["Node Type"] not in ("Seq Scan", "Index Scan", "Index Only Scan", "Bitmap Index Scan"):
        return
    source = node.get("Index Name") or node["Relation Name"]
    loops = node["Actual Loops"]
    counts = ("Actual Rows", "Rows Removed by Filter", "Rows Removed by Index Recheck")
    rows = loops * sum(node.get(count, 0) for count in counts)
    # The pages of a function that it calls are counted as the node's, and again as the function's.
    if not any("relay_" in str(value) for name, value in node.items() if name != "Plans"):
        pages = _pages(node) - sum(map(_pages, children))
        rows += _ENTRIES_ON_A_PAGE * max(0, pages - (rows + loops) * _PAGES_OF_A_PROBE)
    conditions = [node[name][:300] for name in ("Index Cond", "Filter") if name in node]
    yield Scan(round(rows), f"{node['Node Type']} of {source}: {' then '.join(conditions)}")


def _pages(node):
    return node["Shared Hit Blocks"] + node["Shared Read Blocks"]

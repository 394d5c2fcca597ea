"""Reads not_passing.txt."""

import functools
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    outcome: str  # "excluded", "apart" or "failed".
    kind: str
    pattern: str
    reason: str


@functools.cache
def entries():
    found = []
    for line in Path(__file__).with_name("not_passing.txt").read_text().splitlines():
        if line.startswith("["):
            heading = line.strip("[]").split(": ")
        elif line.strip() and not line.startswith("#"):
            found.append(Entry(*heading, *line.split(maxsplit=1)))
    return found


def entry_for(name, outcome):
    return next((each for each in entries() if each.outcome == outcome and fnmatchcase(name, each.pattern)), None)

"""Reads excluded.txt."""

import functools
from fnmatch import fnmatchcase
from pathlib import Path


@functools.cache
def _rules():
    rules = []
    for line in Path(__file__).with_name("excluded.txt").read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            pattern, reason = line.split(maxsplit=1)
            rules.append((pattern, reason))
    return rules


def reason_to_exclude(name):
    return next((reason for pattern, reason in _rules() if fnmatchcase(name, pattern)), None)

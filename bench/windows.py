#!/usr/bin/env python3
"""Sums for each key and minute, beside Bytewax and as keys multiply. See docs/performance.md."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from server import report
from totals import VALUES, ndjson, readings, through_bytewax, through_weir

BUCKET = {
    "bucket": {
        "every": "1m",
        "key": ".device",
        "time": ".at",
        "lateness": "10s",
        "initial": 0,
        "next": "$acc + .amount",
    }
}
TIMES_BYTEWAX = 1.5

Side = Callable[[bytes], tuple[float, bytes]]


def measurer(keys: int, side: Side) -> Callable[[], float]:
    """Gives microseconds for each value. A key has a value a second, on average."""
    values = readings(keys)
    text = ndjson(values)
    sums: Counter[tuple[str, int]] = Counter()
    for value in values:
        sums[value["device"], value["at"] // 60 * 60] += value["amount"]
    expected = sorted((key, start, start + 60, total) for (key, start), total in sums.items())

    def measure() -> float:
        seconds, output = side(text)
        windows = map(json.loads, output.splitlines())
        assert sorted((w["key"], w["start"], w["end"], w["value"]) for w in windows) == expected
        return seconds * 1e6 / VALUES

    return measure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    args = parser.parse_args()
    # Both sides inherit this, and so get one core.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    weir = partial(through_weir, args.weir, BUCKET)
    ours, theirs = measurer(1000, weir), measurer(1000, partial(through_bytewax, "windows"))
    many, fewer = measurer(100_000, weir), measurer(10_000, weir)
    results = [
        report(
            "windows, Weir and Bytewax", lambda: (ours(), theirs()), round(1 / TIMES_BYTEWAX, 3)
        ),
        report("windows, 100,000 and 10,000 keys", lambda: (many(), fewer()), 2),
    ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""A running total for each key, in Weir and in Bytewax. See docs/performance.md."""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from server import call, cpu_seconds, report, running

VALUES = 500_000
KEYS = 1000
RETAIN_ALL = {"values": 1_000_000, "bytes": "256MiB"}
OPERATORS = [{"scan": {"initial": 0, "next": "$acc + .amount"}}, {"map": "{key: $key, total: .}"}]
TOTALS = {"groupBy": {"key": ".device", "operators": OPERATORS}}

Totals = dict[str, list[int]]


def readings(keys: int) -> list[dict[str, Any]]:
    """Objects of 100 bytes, in order of time."""
    chance = random.Random(1)
    return [
        {
            "device": f"device-{chance.randrange(keys):04}",
            "at": 1_700_000_040 + number // keys,
            "amount": chance.randrange(1, 1000),
            "seq": number,
            "site": "north-plant",
            "open": True,
        }
        for number in range(VALUES)
    ]


def ndjson(values: list[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values).encode()


def running_totals(values: list[dict[str, Any]]) -> Totals:
    totals: Totals = defaultdict(list)
    for value in values:
        so_far = totals[value["device"]]
        so_far.append(sum(so_far[-1:]) + value["amount"])
    return totals


def totals_in(output: bytes) -> Totals:
    totals: Totals = defaultdict(list)
    for result in map(json.loads, output.splitlines()):
        totals[result["key"]].append(result["total"])
    return totals


def through_weir(binary: Path, operator: object, text: bytes) -> tuple[float, bytes]:
    """The server's CPU time from the upload until the last result is stored, and the results."""
    share = {"connect": "always", "retain": RETAIN_ALL}
    pipeline = {"source": {"subject": "in"}, "operators": [operator], "share": share}
    with tempfile.TemporaryDirectory() as data, running(binary, "--data", data) as (port, pid):

        def results(query: str) -> bytes:
            return call(port, "GET", f"/pipelines/p/events?format=ndjson&{query}", None).read()

        for path, definition in ("subjects/in", {"retain": RETAIN_ALL}), ("pipelines/p", pipeline):
            assert call(port, "PUT", f"/{path}", json.dumps(definition).encode()).status == 201
        before = cpu_seconds(pid)
        assert call(port, "POST", "/subjects/in/stream?finish=true", text).status == 200
        # There is no next result only once the run has finished and all of it is committed.
        while results("from=now&limit=1"):
            time.sleep(0.1)
        return cpu_seconds(pid) - before, results("from=start")


def through_bytewax(flow: str, text: bytes) -> tuple[float, bytes]:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "input").write_bytes(text)
        script = Path(__file__).resolve().with_name("bytewax_flows.py")
        seconds = float(subprocess.check_output([sys.executable, script, flow], cwd=name))
        return seconds, Path(name, "output").read_bytes()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    args = parser.parse_args()
    # Both sides inherit this, and so get one core.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    values = readings(KEYS)
    text, expected = ndjson(values), running_totals(values)

    def cost(seconds: float, output: bytes) -> float:
        assert totals_in(output) == expected
        return seconds * 1e6 / VALUES

    def measure() -> tuple[float, float]:
        ours = cost(*through_weir(args.weir, TOTALS, text))
        return ours, cost(*through_bytewax("totals", text))

    return int(not report("a running total, Weir and Bytewax", measure, 1))


if __name__ == "__main__":
    sys.exit(main())

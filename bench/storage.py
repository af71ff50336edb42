#!/usr/bin/env python3
"""Starting on, and replaying, a store of 1 and of 10 million values. See docs/performance.md."""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from memory import chunks, peak_memory
from server import call, running

COUNTS = (10**6, 10**7)
VALUE_SIZE = 100
MAX_MEMORY = 64 << 20
STARTS = 15


def fill(binary: Path, folder: str, count: int) -> None:
    with running(binary, "--data", folder, "--max-memory", str(MAX_MEMORY)) as (port, _):
        everything = json.dumps({"retain": {"values": count, "bytes": count * VALUE_SIZE}})
        assert call(port, "PUT", "/subjects/s", everything.encode()).status == 201
        began = time.monotonic()
        reply = call(port, "POST", "/subjects/s/stream?finish=true", chunks(count, VALUE_SIZE))
        assert json.load(reply)["count"] == count
        seconds = time.monotonic() - began
    size = sum(path.stat().st_size for path in Path(folder).iterdir())
    print(f"{count:,} values: stored in {seconds:.1f} s, {size / count:.0f} bytes each on disk")


def seconds_to_ready(binary: Path, folder: str) -> float:
    began = time.monotonic()
    with running(binary, "--data", folder) as (port, _):
        assert call(port, "GET", "/readyz", None).status == 200
        return time.monotonic() - began


def replay(binary: Path, folder: str, count: int) -> int:
    """Checks every byte, and returns the server's peak memory."""
    with running(binary, "--data", folder, "--max-memory", str(MAX_MEMORY)) as (port, pid):
        began = time.monotonic()
        stream = call(port, "GET", "/subjects/s/events?from=start&format=ndjson", None)
        for expected in chunks(count, VALUE_SIZE):
            assert stream.read(len(expected)) == expected
        assert stream.read() == b""
        seconds, peak = time.monotonic() - began, peak_memory(pid)
    print(f"{count:,} values: replayed in {seconds:.1f} s, {peak / 10**6:.0f} MB at peak")
    return peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    binary = parser.parse_args().weir
    with tempfile.TemporaryDirectory(prefix="bench-") as parent:
        folders = [f"{parent}/{count}" for count in COUNTS]
        for folder, count in zip(folders, COUNTS, strict=True):
            fill(binary, folder, count)
        rounds = [[seconds_to_ready(binary, folder) for folder in folders] for _ in range(STARTS)]
        few, many = (statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"ready in {few * 1000:.1f} ms and {many * 1000:.1f} ms: {many / few:.2f} times")
        peak = replay(binary, folders[-1], COUNTS[-1])
    return int(many >= 2 * few or peak > MAX_MEMORY)


if __name__ == "__main__":
    sys.exit(main())

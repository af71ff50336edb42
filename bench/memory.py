#!/usr/bin/env python3
"""Peak memory under floods of values, and of large bodies. See docs/performance.md."""

from __future__ import annotations

import argparse
import json
import re
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from server import HOST, call, running

TOTAL_BYTES = 10**9
GOAL_BYTES = 100 * 10**6
LINES_PER_CHUNK = 64
HELD_VALUES = 5 * 10**6
HELD_GOAL_BYTES = 700 * 2**20
BODIES = 200
BODY_BYTES = 3 * 10**6
BODIES_GOAL_BYTES = 128 * 2**20
# How much the peak may still rise during the second half of the bodies.
BODIES_GROWTH_GOAL = 1.1


def peak_memory(pid: int) -> int:
    found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024


def line(number: int, size: int) -> bytes:
    return b'[%d,"%b"]\n' % (10**9 + number, b"x" * (size - 16))


def chunks(count: int, size: int) -> Iterator[bytes]:
    for first in range(0, count, LINES_PER_CHUNK):
        yield b"".join(line(n, size) for n in range(first, min(count, first + LINES_PER_CHUNK)))


def upload(port: int, count: int, size: int) -> None:
    reply = json.load(call(port, "POST", "/subjects/s/stream?finish=true", chunks(count, size)))
    assert reply["count"] == count, reply


def stalled(port: int, count: int, size: int) -> None:
    """One subscriber never reads."""
    with socket.create_connection((HOST, port)) as subscriber:
        subscriber.sendall(b"GET /subjects/s/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert subscriber.recv(12) == b"HTTP/1.1 200"
        upload(port, count, size)


def blocked(port: int, count: int, size: int) -> None:
    """One subscriber of a `block` subject keeps pausing, and must get every byte in order."""
    assert call(port, "PUT", "/subjects/s", b'{"whenFull":"block"}').status == 201
    stream = call(port, "GET", "/subjects/s/events?format=ndjson", None)
    producer = threading.Thread(target=upload, args=(port, count, size), daemon=True)
    producer.start()
    pause_every = 50 * 10**6 // (size * LINES_PER_CHUNK)
    for number, expected in enumerate(chunks(count, size)):
        if number % pause_every == 0:
            time.sleep(1)  # long enough for the subject to fill and stop the producer
        assert stream.read(len(expected)) == expected, f"chunk {number} differs"
    assert stream.read() == b""
    producer.join()


def held(port: int) -> None:
    """An `always` run is much slower than one upload, and must count every value."""
    slow = {"map": "reduce range(60) as $n (.; .)"}
    total = {"reduce": {"initial": [0, 0], "next": "[$acc[0] + 1, $acc[1] + .[0] - 1e9]"}}
    pipeline = {
        "source": {"subject": "s"},
        "operators": [slow, total],
        "share": {"connect": "always"},
    }
    assert call(port, "PUT", "/pipelines/p", json.dumps(pipeline).encode()).status == 201
    result = call(port, "GET", "/pipelines/p/events?format=ndjson", None)
    upload(port, HELD_VALUES, 100)
    assert json.load(result) == [HELD_VALUES, HELD_VALUES * (HELD_VALUES - 1) // 2]


def post_bodies(port: int, count: int, size: int) -> None:
    values = BODY_BYTES // size
    body = b"".join(chunks(values, size))
    for _ in range(count):
        reply = json.load(call(port, "POST", "/subjects/s", body))
        assert reply["count"] == values, reply


def measure_slow_subscribers(binary: Path) -> bool:
    peaks = []
    for scenario in (stalled, blocked):
        for size in (100, 16_000):
            with running(binary) as (port, pid):
                scenario(port, TOTAL_BYTES // size, size)
                peaks.append(peak_memory(pid))
            print(f"{scenario.__name__}, {size}-byte values: {peaks[-1] / 10**6:.0f} MB at peak")
    return max(peaks) < GOAL_BYTES


def measure_slow_run(binary: Path) -> bool:
    peaks = []
    with tempfile.TemporaryDirectory() as data:
        for title, flags in {"in memory": [], "on SQLite": ["--data", data]}.items():
            with running(binary, *flags) as (port, pid):
                held(port)
                peaks.append(peak_memory(pid))
            print(f"held for a slow run, {title}: {peaks[-1] / 2**20:.0f} MiB at peak")
    return max(peaks) < HELD_GOAL_BYTES


def measure_large_bodies(binary: Path) -> bool:
    """One thread parses a large body and another frees its values, which an allocator may mind."""
    results = []
    for size in (100, 10**6):
        with running(binary, "--max-memory", "32MiB") as (port, pid):
            post_bodies(port, BODIES // 2, size)
            halfway = peak_memory(pid)
            post_bodies(port, BODIES // 2, size)
            peak = peak_memory(pid)
        print(
            f"{BODIES} large bodies, {size}-byte values: {peak / 2**20:.0f} MiB at peak,"
            f" and {halfway / 2**20:.0f} MiB halfway"
        )
        results.append(peak < min(BODIES_GOAL_BYTES, halfway * BODIES_GROWTH_GOAL))
    return all(results)


# Each prints its figures, and returns whether they meet the goal.
SCENARIOS = {
    "subscribers": measure_slow_subscribers,
    "run": measure_slow_run,
    "bodies": measure_large_bodies,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    parser.add_argument("--scenario", choices=list(SCENARIOS), help="default: all of them")
    args = parser.parse_args()
    names = [args.scenario] if args.scenario else list(SCENARIOS)
    results = [SCENARIOS[name](args.weir) for name in names]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

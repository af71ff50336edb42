#!/usr/bin/env python3
"""Peak memory while a flood goes past a slow subscriber or run. See docs/performance.md."""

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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    binary = parser.parse_args().weir
    peaks = []
    for scenario in (stalled, blocked):
        for size in (100, 16_000):
            with running(binary) as (port, pid):
                scenario(port, TOTAL_BYTES // size, size)
                peaks.append(peak_memory(pid))
            print(f"{scenario.__name__}, {size}-byte values: {peaks[-1] / 10**6:.0f} MB at peak")
    held_peaks = []
    with tempfile.TemporaryDirectory() as data:
        for title, flags in {"in memory": [], "on SQLite": ["--data", data]}.items():
            with running(binary, *flags) as (port, pid):
                held(port)
                held_peaks.append(peak_memory(pid))
            print(f"held for a slow run, {title}: {held_peaks[-1] / 2**20:.0f} MiB at peak")
    return int(max(peaks) >= GOAL_BYTES or max(held_peaks) >= HELD_GOAL_BYTES)


if __name__ == "__main__":
    sys.exit(main())

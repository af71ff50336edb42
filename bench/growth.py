#!/usr/bin/env python3
"""Time and memory when an input grows tenfold. See docs/performance.md."""

from __future__ import annotations

import argparse
import json
import socket
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from memory import peak_memory
from server import HOST, call, cpu_seconds, running

ROUNDS = 3
# Caches and the doubling of arrays make ten times the input cost a little more than ten times.
ALLOWED = 15
FLAGS = ("--max-value", "16MiB", "--max-definition", "16MiB", "--max-steps", "100000000")


def send(port: int, method: str, path: str, body: object) -> None:
    response = call(port, method, path, json.dumps(body).encode())
    assert response.status < 300, response.read()


def read_all(port: int, path: str) -> None:
    assert call(port, "GET", path, None).read()


def value(port: int, scale: int) -> None:
    send(
        port, "PUT", "/pipelines/p", {"source": {"subject": "s"}, "operators": [{"map": "length"}]}
    )
    send(port, "POST", "/subjects/s", {f"key{n}": [n, "é"] for n in range(40_000 * scale)})
    read_all(port, "/pipelines/p/events?from=start&limit=1")


def batch(port: int, scale: int) -> None:
    count = 100_000 * scale
    send(port, "PUT", "/subjects/s", {"retain": {"values": count}})
    send(port, "POST", "/subjects/s?as=items", list(range(count)))
    read_all(port, f"/subjects/s/events?from=start&limit={count}")


def definition(port: int, scale: int) -> None:
    pipeline = {
        "source": {"merge": [{"just": n} for n in range(2000 * scale)]},
        "operators": ["count", {"map": f"[{', '.join(['. + 1'] * 2000 * scale)}] | length"}],
    }
    send(port, "PUT", "/pipelines/p", pipeline)
    read_all(port, "/pipelines/p/events")


def subjects(port: int, scale: int) -> None:
    request = b"POST /subjects/s.%d HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n1"
    clients = [socket.create_connection((HOST, port)) for _ in range(50)]
    count = 10_000 * scale
    for first in range(0, count, len(clients)):
        for number, client in enumerate(clients, first):
            client.sendall(request % number)
        assert all(client.recv(1024).startswith(b"HTTP/1.1 200") for client in clients)
    read_all(port, "/subjects")
    read_all(port, f"/events?subject=s.*&from=start&limit={count}")


def cost(binary: Path, work: Callable[[int, int], None], scale: int) -> tuple[float, int]:
    with (
        tempfile.TemporaryDirectory(prefix="bench-") as folder,
        running(binary, "--data", folder, *FLAGS) as (port, pid),
    ):
        seconds, memory = cpu_seconds(pid), peak_memory(pid)
        work(port, scale)
        return cpu_seconds(pid) - seconds, peak_memory(pid) - memory


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    binary = parser.parse_args().weir
    worst = 0.0
    for work in (value, batch, definition, subjects):
        rounds = [(cost(binary, work, 1), cost(binary, work, 10)) for _ in range(ROUNDS)]
        time, memory = (statistics.median(b[i] / a[i] for a, b in rounds) for i in (0, 1))
        print(f"ten times the {work.__name__}: {time:.1f} times the time, {memory:.1f} the memory")
        worst = max(worst, time, memory)
    return int(worst > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())

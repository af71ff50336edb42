#!/usr/bin/env python3
"""How costs change with subscribers, subjects and threads, and what starting takes.

See docs/performance.md.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from rig import Rig, make_rig, pinned
from server import HOST, call, cpu_seconds, pin, report, running, thread_seconds

PUBLISHERS = 32
# Three busy threads on two cores make a single round swing by half.
THREADED_ROUNDS = 21
VALUE = b'{"seq":"0000000000000000","sensor":"intake00001","level":1284,"open":true,'
VALUE += b'"recent":[1279,1281,1283]}'


def load(rig: Rig, port: int, pid: int, shape: str, *options: str) -> dict[str, float]:
    """The figures of one of sseload's loads."""
    subject = f"http://{HOST}:{port}/subjects/bench%d"
    command = [str(rig.sseload), shape, subject, f"{subject}/events", f"--pid={pid}", *options]
    return dict(json.loads(subprocess.check_output(pinned(rig.client_core, command))))


def delivery_cost(binary: Path, rig: Rig, subscribers: int) -> float:
    """The server's CPU microseconds for each delivery."""
    with running(binary, "--threads", "1") as (port, pid):
        pin(pid, {rig.server_core})
        figures = load(rig, port, pid, "fanout", f"--subscribers={subscribers}")
        return 1e6 / figures["deliveries_per_cpu_s"]


def publish_to(clients: list[socket.socket], subjects: list[int]) -> None:
    """Each client has one request under way at a time."""
    head = b"POST /subjects/rooms.%d.temp HTTP/1.1\r\nHost: localhost\r\n"
    request = head + b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
    for start in range(0, len(subjects), len(clients)):
        turn = list(zip(clients, subjects[start : start + len(clients)], strict=False))
        for client, subject in turn:
            client.sendall(request % (subject, len(VALUE), VALUE))
        for client, _ in turn:
            assert client.recv(4096).startswith(b"HTTP/1.1 200")


def publish_cost(binary: Path, rig: Rig, subjects: int, patterns: int) -> float:
    """The CPU microseconds of a publish to a subject that is chosen at random."""
    with running(binary, "--threads", "1") as (port, pid), contextlib.ExitStack() as stack:
        pin(pid, {rig.server_core})
        for number in range(patterns):
            stream = call(port, "GET", f"/events?subject=rooms.*.other{number}", None)
            assert stack.enter_context(stream).status == 200
        address = (HOST, port)
        clients = [
            stack.enter_context(socket.create_connection(address)) for _ in range(PUBLISHERS)
        ]
        publish_to(clients, list(range(subjects)))
        chosen = random.Random(1).choices(range(subjects), k=100_000)
        before = cpu_seconds(pid)
        publish_to(clients, chosen)
        return (cpu_seconds(pid) - before) * 1e6 / len(chosen)


@dataclass(frozen=True)
class ThreadedRun:
    cost: float  # CPU microseconds for each delivery
    batch: float  # deliveries in each of the client's reads
    busier_share: float  # of the loops' CPU time


def threaded_run(binary: Path, rig: Rig, shape: str, threads: int) -> ThreadedRun:
    """The server has both cores, and shares one with the load."""
    with running(binary, "--threads", str(threads)) as (port, pid):
        pin(pid, {rig.server_core, rig.client_core})
        figures = load(rig, port, pid, shape, "--seconds=1")
        loops = sorted(thread_seconds(pid))[-threads:]
        cost = 1e6 / figures["deliveries_per_cpu_s"]
        return ThreadedRun(cost, figures["deliveries_per_read"], loops[-1] / sum(loops))


def report_threads(binary: Path, rig: Rig, shape: str) -> bool:
    runs: dict[int, list[ThreadedRun]] = {2: [], 1: []}

    def cost(threads: int) -> float:
        runs[threads].append(threaded_run(binary, rig, shape, threads))
        return runs[threads][-1].cost

    title = f"a delivery in {shape} with 2 threads and 1"
    is_cheap = report(title, lambda: (cost(2), cost(1)), 1.25, THREADED_ROUNDS)
    batches = (statistics.median(run.batch for run in each) for each in runs.values())
    print("  values arrived {:.3g} and {:.3g} at a time".format(*batches))
    share = statistics.median(run.busier_share for run in runs[2])
    print(f"  the busier loop did {share:.0%} of the work (at most 60%)", flush=True)
    return is_cheap and share <= 0.6


def start(binary: Path) -> tuple[float, int]:
    """The seconds to the first answer on a new store, and the resident bytes a little later."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with running(binary, "--data", folder) as (port, pid):
            assert call(port, "GET", "/readyz", None).status == 200
            seconds = time.perf_counter() - began
            time.sleep(0.2)
            status = Path(f"/proc/{pid}/status").read_text()
            return seconds, 1024 * int(re.findall(r"VmRSS:\s+(\d+)", status)[0])


def report_start(binary: Path) -> None:
    seconds, memory = map(statistics.median, zip(*(start(binary) for _ in range(11)), strict=True))
    with tempfile.NamedTemporaryFile() as stripped:
        subprocess.run(["strip", "-o", stripped.name, str(binary)], check=True)
        size = Path(stripped.name).stat().st_size
    print(f"first answer after {seconds * 1e3:.0f} ms, {memory / 1e6:.1f} MB resident", end="; ")
    print(f"the binary is {size / 1e6:.1f} MB stripped")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    binary = parser.parse_args().weir
    with tempfile.TemporaryDirectory() as folder:
        rig = make_rig(Path(folder))
        report_start(binary)
        os.sched_setaffinity(0, {rig.client_core})
        results = [
            report(
                "a delivery with 10,000 and 1,000 subscribers",
                lambda: (delivery_cost(binary, rig, 10_000), delivery_cost(binary, rig, 1000)),
                1.5,
            ),
            report(
                "a publish with 500,000 subjects and 1,000 patterns, and with 5,000 and none",
                lambda: (
                    publish_cost(binary, rig, 500_000, 1000),
                    publish_cost(binary, rig, 5000, 0),
                ),
                1.5,
            ),
            *(report_threads(binary, rig, shape) for shape in ("fanout", "many", "latency")),
        ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

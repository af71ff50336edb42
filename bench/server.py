"""Starts a Weir on loopback for a benchmark, calls it, and measures it."""

from __future__ import annotations

import contextlib
import os
import statistics
import subprocess
from collections.abc import Callable, Iterator
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

HOST = "127.0.0.1"
ROUNDS = 5


@contextlib.contextmanager
def running(binary: Path, *flags: str) -> Iterator[tuple[int, int]]:
    """Yields the port and the process id of a server, which is in memory unless given a store."""
    storage = [] if {"--data", "--nats"} & set(flags) else ["--memory"]
    command = [str(binary), "serve", "--port", "0", *storage, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield int(process.stdout.readline().rpartition(":")[2]), process.pid
        finally:
            process.terminate()


def call(port: int, method: str, path: str, body: bytes | Iterator[bytes] | None) -> HTTPResponse:
    connection = HTTPConnection(HOST, port, timeout=120)
    connection.request(method, path, body)
    return connection.getresponse()


def pin(pid: int, cores: set[int]) -> None:
    for task in Path(f"/proc/{pid}/task").iterdir():
        os.sched_setaffinity(int(task.name), cores)


def thread_seconds(pid: int) -> list[float]:
    """The CPU time of each of a process's threads."""
    tasks = sorted(Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return [int(task.read_text().split()[0]) / 1e9 for task in tasks]


def cpu_seconds(pid: int) -> float:
    return sum(thread_seconds(pid))


def report(
    title: str, measure: Callable[[], tuple[float, float]], goal: float, count: int = ROUNDS
) -> bool:
    """Prints the medians of two costs in microseconds, and whether their ratio meets the goal."""
    rounds = [measure() for _ in range(count)]
    costs = " and ".join(f"{statistics.median(each):.3g}" for each in zip(*rounds, strict=True))
    ratios = [a / b for a, b in rounds]
    ratio, spread = statistics.median(ratios), f"{min(ratios):.3g} to {max(ratios):.3g}"
    print(f"{title}: {costs} us, {ratio:.3f} times ({spread}; at most {goal})", flush=True)
    return ratio <= goal

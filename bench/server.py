"""Starts a Weir on loopback for a benchmark, and calls it."""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

HOST = "127.0.0.1"


@contextlib.contextmanager
def running(binary: Path, *flags: str) -> Iterator[tuple[int, int]]:
    """Yields the port and the process id of a server, which is in memory unless given `--data`."""
    storage = [] if "--data" in flags else ["--memory"]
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


def thread_seconds(pid: int) -> list[float]:
    """The CPU time of each of a process's threads."""
    tasks = sorted(Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return [int(task.read_text().split()[0]) / 1e9 for task in tasks]


def cpu_seconds(pid: int) -> float:
    return sum(thread_seconds(pid))

#!/usr/bin/env python3
"""What a group costs, beside Redis Streams and under a backlog. See docs/performance.md."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import parse_headers
from pathlib import Path
from typing import Any

from rig import free_port
from server import HOST, call, cpu_seconds, pin, report, running

WORKERS = 8
BACKLOG = 10_000_000
MAX_BACKLOG_MIB = 50

# Acknowledges these ids and takes up to that many jobs. It gives each job's id and number.
Turn = Callable[[list[Any], int], list[tuple[Any, int]]]


def job(number: int) -> bytes:
    return b'{"job":%d,"to":"user-%06d@example.com","template":"order-receipt"}' % (number, number)


def fill(port: int, count: int) -> None:
    settings = {"retain": {"values": count, "bytes": "4GiB"}}
    assert call(port, "PUT", "/subjects/jobs", json.dumps(settings).encode()).status == 201
    chunks = (
        b"".join(job(n) + b"\n" for n in range(at, at + 1000)) for at in range(0, count, 1000)
    )
    assert call(port, "POST", "/subjects/jobs/stream", chunks).status == 200


def define_group(port: int) -> None:
    assert call(port, "PUT", "/groups/g", b'{"subject":"jobs","ackWithin":"10m"}').status == 201


def weir_worker(port: int) -> Turn:
    connection = socket.create_connection((HOST, port))
    replies = connection.makefile("rb")

    # http.client would send a head and its body apart, where Redis gets each command in one write.
    def post(route: str, body: bytes = b"") -> Any:
        head = f"POST /groups/g/{route} HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(body)}"
        connection.sendall(head.encode() + b"\r\n\r\n" + body)
        assert b" 200 " in replies.readline()
        return json.loads(replies.read(int(parse_headers(replies)["Content-Length"])))

    def turn(ids: list[Any], limit: int) -> list[tuple[Any, int]]:
        assert not ids or post("ack", json.dumps(ids).encode())["count"] == len(ids)
        return [(each["id"], each["value"]["job"]) for each in post(f"take?limit={limit}")["items"]]

    return turn


class Redis:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((HOST, port))
        self._replies = self._socket.makefile("rb")

    def send(self, *commands: list[bytes]) -> list[Any]:
        self._socket.sendall(
            b"".join(
                b"*%d\r\n" % len(words)
                + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words)
                for words in commands
            )
        )
        return [self._reply() for _ in commands]

    def turn(self, ids: list[Any], limit: int) -> list[tuple[Any, int]]:
        ack = [[b"XACK", b"jobs", b"g", *ids]] if ids else []
        *counts, streams = self.send(
            *ack, (b"XREADGROUP GROUP g w COUNT %d STREAMS jobs >" % limit).split()
        )
        assert sum(counts) == len(ids)
        return [
            (name, json.loads(fields[1])["job"])
            for name, fields in (streams[0][1] if streams else [])
        ]

    def _reply(self) -> Any:
        line = self._replies.readline().rstrip()
        assert not line.startswith(b"-"), line
        if line.startswith(b"+") or line.endswith(b"-1"):
            return None
        number = int(line[1:])
        if line.startswith(b"$"):
            return self._replies.read(number + 2)[:-2]
        return [self._reply() for _ in range(number)] if line.startswith(b"*") else number


@contextlib.contextmanager
def running_redis() -> Iterator[tuple[int, int]]:
    port = free_port()
    settings = f"--bind {HOST} --port {port} --appendonly yes --appendfsync always"
    settings += " --auto-aof-rewrite-percentage 0"
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            ["redis-server", *settings.split(), "--save", ""], cwd=folder, stdout=subprocess.PIPE
        ) as process,
    ):
        try:
            assert process.stdout and any(b"Ready to accept" in line for line in process.stdout)
            yield port, process.pid
        finally:
            process.kill()


def cost_of_working(pid: int, workers: list[Turn], jobs: int, batch: int) -> float:
    """The server's CPU time for each job, in microseconds. Every job must come once."""

    def work(turn: Turn) -> list[int]:
        numbers: list[int] = []
        taken = turn([], batch)
        while taken:
            numbers += [number for _, number in taken]
            taken = turn([name for name, _ in taken], batch)
        return numbers

    server_core, client_core = sorted(os.sched_getaffinity(0))[:2]
    pin(pid, {server_core})
    before = cpu_seconds(pid)
    with ThreadPoolExecutor(
        len(workers), initializer=os.sched_setaffinity, initargs=(0, {client_core})
    ) as pool:
        shares = list(pool.map(work, workers))
    seconds = cpu_seconds(pid) - before
    assert sorted(number for share in shares for number in share) == list(range(jobs))
    return seconds * 1e6 / jobs


def beside_redis(binary: Path, jobs: int, batch: int) -> tuple[float, float]:
    with (
        tempfile.TemporaryDirectory() as data,
        running(binary, "--data", data, "--threads", "1") as (port, pid),
    ):
        fill(port, jobs)
        define_group(port)
        ours = cost_of_working(pid, [weir_worker(port) for _ in range(WORKERS)], jobs, batch)
    with running_redis() as (port, pid):
        redis = Redis(port)
        for at in range(0, jobs, 1000):
            redis.send(*([b"XADD", b"jobs", b"*", b"json", job(n)] for n in range(at, at + 1000)))
        redis.send([b"XGROUP", b"CREATE", b"jobs", b"g", b"0"])
        return ours, cost_of_working(pid, [Redis(port).turn for _ in range(WORKERS)], jobs, batch)


def resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 2**20


@contextlib.contextmanager
def with_backlog(
    binary: Path, count: int
) -> Iterator[tuple[Callable[[], float], Callable[[], float]]]:
    """Yields what measures a take and its ack, and what gives the memory that the group adds."""
    with tempfile.TemporaryDirectory() as data:
        with running(binary, "--data", data) as (port, _):
            fill(port, count)
        with running(binary, "--data", data) as (port, pid):
            before = resident_mib(pid)
            define_group(port)
            assert json.load(call(port, "GET", "/groups/g", None))["waiting"] == count
            turn = weir_worker(port)

            def measure() -> float:
                began, ids = time.perf_counter(), list[Any]()
                for _ in range(200):
                    ids = [name for name, _ in turn(ids, 100)]
                turn(ids, 1)
                return (time.perf_counter() - began) * 1e6 / 200

            yield measure, lambda: resident_mib(pid) - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    binary = parser.parse_args().weir
    results = [
        report(
            "a job in a batch of 100, Weir and Redis",
            partial(beside_redis, binary, 100_000, 100),
            0.667,
        ),
        report("a single job, Weir and Redis", partial(beside_redis, binary, 10_000, 1), 1.25),
    ]
    with (
        with_backlog(binary, BACKLOG) as (long, added),
        with_backlog(binary, BACKLOG // 10) as (short, _),
    ):
        results.append(
            report(
                "a take and its ack, with 10 and 1 million waiting", lambda: (long(), short()), 1.25
            )
        )
        print(f"a group with 10 million waiting adds {added():.1f} MiB (at most {MAX_BACKLOG_MIB})")
        results.append(added() <= MAX_BACKLOG_MIB)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

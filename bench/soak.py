#!/usr/bin/env python3
"""Connections, subjects and pipelines come and go, and memory and descriptors have to stay flat."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import random
import re
import socket
import statistics
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

from server import HOST, running

OPERATORS: list[object] = [
    {"map": "{n: .}"},
    {"debounce": "20ms"},
    {"collect": {"every": "50ms"}},
    {"groupBy": {"key": "tostring | length", "operators": ["count"], "idle": "30ms"}},
    {"flatMap": {"timer": {"every": "10ms", "times": 2}}},
    {"tryMap": "if . == 3 then error else . end"},
    {"assign": "copies"},
]
SHARES: list[object] = [False, True, {"connect": "always"}]
ALLOWED_GROWTH = 1.1


class Churn:
    """Each round makes a subject, a pipeline and subscribers with new names, and ends others."""

    def __init__(self, port: int) -> None:
        self.port, self.random = port, random.Random(1)
        self.client = HTTPConnection(HOST, port, timeout=60)
        self.alive: list[tuple[int, list[socket.socket]]] = []
        self.call("PUT", "/subjects/s.*", {"expire": "1s", "retain": {"values": 20}})
        self.call("PUT", "/subjects/copies", {"retain": {"values": 2000}})

    def call(self, method: str, path: str, body: object = None) -> None:
        self.client.request(method, path, None if body is None else json.dumps(body))
        response = self.client.getresponse()
        text = response.read()
        assert response.status < 300 or response.status in (404, 409), text

    def open(self, request: str) -> socket.socket:
        client = socket.create_connection((HOST, self.port))
        client.sendall(request.replace("\n", " HTTP/1.1\r\nHost: localhost\r\n", 1).encode())
        return client

    def round(self, n: int) -> None:
        pipeline = {
            "source": {"subject": f"s.{n}"},
            "operators": self.random.sample(OPERATORS, 2),
            "share": self.random.choice(SHARES),
        }
        self.call("PUT", f"/pipelines/p{n}", pipeline)
        requests = [
            f"GET /subjects/s.{n}/events?demand={n % 3}\n\r\n",
            f"GET /pipelines/p{n}/events\n\r\n",
            f"GET /events?subject=*.{n}&pipeline=p{n}\n\r\n",
            f"PUT /subjects/s.{n}/stream\nTransfer-Encoding: chunked\r\n\r\n3\r\n1\n2\r\n",
            f"POST /subjects/s.{n}\nContent-Length: 9\r\n\r\n{{",
        ]
        self.alive.append((n, [self.open(request) for request in requests]))
        self.call("POST", f"/subjects/s.{n}?as=items", list(range(30)))
        if len(self.alive) > 50:
            self.end(*self.alive.pop(self.random.randrange(len(self.alive))))

    def end(self, n: int, clients: list[socket.socket]) -> None:
        if n % 3 == 0:
            self.call("DELETE", f"/subjects/s.{n}")
        elif n % 3 == 1:
            self.call("POST", f"/subjects/s.{n}/finish")
        self.call("DELETE", f"/pipelines/p{n}")
        for client in clients:
            with contextlib.suppress(OSError):
                client.recv(n % 2 * 65536, socket.MSG_DONTWAIT)
            client.close()


def usage(pid: int) -> tuple[int, int]:
    """The bytes of the heap, and the open descriptors."""
    found = re.search(r"RssAnon:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024, len(os.listdir(f"/proc/{pid}/fd"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    parser.add_argument("--seconds", type=float, default=600)
    options = parser.parse_args()
    tenths: list[list[tuple[int, int]]] = [[] for _ in range(10)]
    with (
        tempfile.TemporaryDirectory(prefix="soak-") as folder,
        running(options.weir, "--data", folder, "--linger", "1s") as (port, pid),
    ):
        churn, idle, began = Churn(port), usage(pid)[1], time.monotonic()
        for n in itertools.count():
            tenth = int((time.monotonic() - began) / options.seconds * 10)
            if tenth >= 10:
                break
            churn.round(n)
            if n % 20 == 0:
                tenths[tenth].append(usage(pid))
        for entry in churn.alive:
            churn.end(*entry)
        time.sleep(5)
        left = usage(pid)[1] - idle
    heaps = [statistics.median(heap for heap, _ in samples) for samples in tenths]
    print(f"{n:,} rounds. Heap in each tenth, in MB:", *(f"{heap / 10**6:.1f}" for heap in heaps))
    print(f"{left} descriptors more than at the start")
    return int(left > 0 or heaps[-1] > ALLOWED_GROWTH * heaps[4])


if __name__ == "__main__":
    sys.exit(main())

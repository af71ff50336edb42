#!/usr/bin/env python3
"""What being a node of a cluster costs Weir. See docs/performance.md."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from rig import Rig, free_port, make_rig, pinned
from server import HOST, call, pin, report, running

ROUNDS = 11


def nats_server() -> str:
    """The program that `NATS_SERVER` names, or else one of 2.10 or later."""
    script = Path(__file__).resolve().parents[1] / "scripts/find-nats-server"
    return os.environ.get("NATS_SERVER") or subprocess.check_output([script], text=True).strip()


@contextlib.contextmanager
def nats(rig: Rig) -> Iterator[str]:
    """Yields the URL of a NATS server on the server's core."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        command = [nats_server(), "-js", "-a", HOST, "-p", str(port), "-sd", folder]
        with subprocess.Popen(
            pinned(rig.server_core, command), stderr=subprocess.DEVNULL
        ) as process:
            try:
                time.sleep(0.2)
                yield f"nats://{HOST}:{port}"
            finally:
                process.kill()


def await_readiness(port: int) -> None:
    while call(port, "GET", "/readyz", None).status != 200:
        time.sleep(0.002)


@contextlib.contextmanager
def nodes(binary: Path, rig: Rig, count: int) -> Iterator[list[tuple[int, int]]]:
    """That many nodes and their NATS, or one Weir in memory for 0, all on the server's core."""
    with contextlib.ExitStack() as stack:
        flags = ["--threads", "1"]
        if count:
            flags += ["--nats", stack.enter_context(nats(rig))]
        started = [stack.enter_context(running(binary, *flags)) for _ in range(max(1, count))]
        for port, pid in started:
            await_readiness(port)
            pin(pid, {rig.server_core})
        yield started


def time_to_join(binary: Path, rig: Rig, values: int) -> float:
    """The median microseconds until a new node is ready, with that many values in 100 subjects."""
    with nats(rig) as url:
        with running(binary, "--nats", url) as (port, _):
            await_readiness(port)
            call(
                port, "PUT", "/subjects/*", b'{"retain":{"values":1000000000,"bytes":"1000GiB"}}'
            ).read()
            batch = (b'"' + b"x" * 98 + b'"\n') * 1000
            for number in range(values // 1000):
                assert call(port, "POST", f"/subjects/s{number % 100}", batch).status == 200
        times = []
        for _ in range(7):
            began = time.monotonic()
            with running(binary, "--nats", url) as (port, _):
                await_readiness(port)
                times.append((time.monotonic() - began) * 1e6)
                assert (
                    json.load(call(port, "GET", "/subjects/s0", None))["retained"] == values // 100
                )
        return statistics.median(times)


def measure(binary: Path, rig: Rig, count: int, shape: str, *options: str) -> dict[str, float]:
    """Publishes to the first node, and subscribes to the last."""
    with nodes(binary, rig, count) as started:
        source, sink = (f"http://{HOST}:{started[n][0]}/subjects/bench%d" for n in (0, -1))
        command = [str(rig.sseload), shape, source, f"{sink}/events", f"--pid={started[-1][1]}"]
        output = subprocess.check_output(
            pinned(rig.client_core, [*command, "--seconds=1", *options])
        )
        return dict(json.loads(output))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    binary = parser.parse_args().weir
    with tempfile.TemporaryDirectory() as folder:
        rig = make_rig(Path(folder))

        def cost(count: int) -> float:
            return 1e6 / measure(binary, rig, count, "fanout")["deliveries_per_cpu_s"]

        title = "a delivery in fanout, on one node of a cluster and alone"
        is_met = report(title, lambda: (cost(1), cost(0)), round(1 / 0.7, 3), ROUNDS)
        title = "a fresh node's start, with 5,000,000 values retained and with 500,000"
        is_met &= report(
            title,
            lambda: (time_to_join(binary, rig, 5_000_000), time_to_join(binary, rig, 500_000)),
            2,
            3,
        )
        for count, name in enumerate(("alone", "through one node", "from one node to another")):
            runs = [measure(binary, rig, count, "latency", "--subscribers=1") for _ in range(5)]
            rates = [measure(binary, rig, count, "ingest")["values_per_s"] for _ in range(3)]
            latency = statistics.median(run["p50_ms"] for run in runs)
            print(
                f"{name}: {latency:.2f} ms, and {statistics.median(rates):,.0f} publishes a second"
            )
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Measure Weir against nginx + Nchan, both under TLS and HTTP/2. See docs/performance.md."""

from __future__ import annotations

import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import compare
from compare import THROUGHPUT, Figures, Scenario
from rig import (
    HOST,
    BenchError,
    Rig,
    Server,
    build,
    nchan,
    other_cpu_seconds,
    pinned,
    running,
    weir,
)
from server import cpu_seconds

MEMORY = ("bytes_per_subscriber",)
A_PAGE = "--streams=50"  # the widgets of one page share a connection
H2LOAD = ("--clients=8", "--max-concurrent-streams=16", "--tls13-ciphers=TLS_AES_128_GCM_SHA256")
VALUE = '{"sensor":"intake-0007","level":1284,"open":true,"recent":[1279,1281,1283],"pad":"%s"}'

SCENARIOS = {
    "fanout": Scenario("fanout", THROUGHPUT, 5),
    "fanout-pages": Scenario("fanout", THROUGHPUT, 5, (A_PAGE,)),
    "publish": Scenario("h2load", ("requests_per_cpu_s", "requests_per_s"), 1),
    "idle": Scenario("idle", MEMORY, 0.5, ("--subscribers=1000",)),
    "idle-pages": Scenario("idle", MEMORY, 0.5, (A_PAGE,)),
}


def certify(directory: Path) -> Path:
    """Returns a file with a new key and its certificate."""
    file = directory / "server.pem"
    command = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=localhost", "-newkey", "ec"]
    command += ["-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", "-"]
    file.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return file


def publish(rig: Rig, server: Server, scenario: Scenario) -> Figures:
    """Has h2load post values of 100 bytes to one subject, and checks that each is accepted."""
    seconds = float(scenario.options[-1].removeprefix("--seconds="))
    value = rig.sseload.with_name("value.json")
    value.write_text(VALUE % ("x" * (102 - len(VALUE))))
    start, other_before = time.monotonic(), other_cpu_seconds(rig)
    with running(server, rig.server_core) as (port, pids):
        command = ["h2load", *H2LOAD, f"--duration={seconds * 1000:.0f}ms", f"--data={value}"]
        command += ["--header=content-type: application/json", f"https://{HOST}:{port}/subjects/s"]
        before = sum(map(cpu_seconds, pids))
        result = subprocess.run(
            pinned(rig.client_core, command), capture_output=True, text=True, check=False
        )
        cpu = sum(map(cpu_seconds, pids)) - before
        found = re.search(r"(\d+) succeeded, 0 failed, 0 errored", result.stdout)
        if not (found and int(found[1]) and "Application protocol: h2" in result.stdout):
            raise BenchError(f"h2load failed: {result.stdout}{result.stderr}")
    other = (other_cpu_seconds(rig) - other_before) / (2 * (time.monotonic() - start))
    return {
        "requests_per_cpu_s": int(found[1]) / cpu,
        "requests_per_s": int(found[1]) / seconds,
        "server_busy": cpu / seconds,
        "other_busy": max(other, 0.0),
    }


def compare_securely(rig: Rig, scenario: Scenario, binary: Path, count: int) -> dict[str, Any]:
    directory = rig.sseload.parent / "secure"
    directory.mkdir(exist_ok=True)
    sseload = build("sseload", directory, "-DHTTP2", "-lnghttp2", "-lssl", "-lcrypto")
    rig = replace(rig, sseload=sseload)
    certificate = certify(directory)
    servers = [weir(binary, durable=False, certificate=certificate), nchan(certificate)]
    measure = publish if scenario.shape == "h2load" else compare.measure
    rounds, disturbed = compare.undisturbed_rounds(
        lambda server: measure(rig, server, scenario), servers, count
    )
    return compare.summarize(scenario, servers, rounds) | {"disturbed_rounds": disturbed}


if __name__ == "__main__":
    try:
        sys.exit(compare.main(__doc__, SCENARIOS, compare_securely))
    except (BenchError, OSError) as failure:
        sys.exit(f"edge.py: {failure}")

#!/usr/bin/env python3
"""Measure Weir against nginx + Nchan on this machine. See docs/performance.md."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import json
import os
import resource
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
HOST = "127.0.0.1"
START_TIMEOUT_S = 10
STOP_TIMEOUT_S = 3

Figures = dict[str, float]

THROUGHPUT = ("deliveries_per_s", "deliveries_per_cpu_s")  # the only ones where higher is better

# A run is reported as disturbed when other work takes this share of the two cores.
DISTURBED = 0.05

PIPELINE = {
    "source": {"subject": "bench0"},
    "operators": [
        {"filter": ".open and .level > 100"},
        {"map": "{seq, sensor, peak: (.recent | max)}"},
    ],
}
PIPELINE_PROOF = '"peak":1283'  # what PIPELINE makes of sseload's value


@dataclass(frozen=True)
class Scenario:
    shape: str  # sseload's name for the load
    metrics: tuple[str, ...]  # the figures compared, named as sseload reports them
    options: tuple[str, ...] = ()
    piped: bool = False  # compare Weir through PIPELINE with plain Weir, not with Nchan
    has_floor: bool = False  # the kernel's work decides it, so the bare hub runs too


SCENARIOS = {
    "fanout": Scenario("fanout", THROUGHPUT),
    # Nchan numbers a channel's messages within each second in 16 bits, and stops
    # delivering after number 32,767. So here, both servers get shorter bursts.
    "ingest": Scenario("ingest", THROUGHPUT, options=("--burst=32000",), has_floor=True),
    "latency": Scenario("latency", ("p50_ms", "p99_ms", "cpu_us_per_delivery"), has_floor=True),
    "idle": Scenario("idle", ("bytes_per_subscriber",)),
    "many": Scenario("many", THROUGHPUT, has_floor=True),
    "pipeline-fanout": Scenario("fanout", THROUGHPUT, piped=True),
    "pipeline-ingest": Scenario("ingest", THROUGHPUT, piped=True),
}


class BenchError(Exception):
    """A measurement could not be made, or failed verification."""


@dataclass(frozen=True)
class Server:
    name: str
    # Given a port and an empty working directory, returns the command to run.
    command: Callable[[int, Path], list[str]]
    piped: bool = False  # subscribers read PIPELINE's output rather than the subject


@dataclass(frozen=True)
class Rig:
    """What every run shares."""

    sseload: Path
    barehub: Path
    server_core: int
    client_core: int


def weir(binary: Path, durable: bool) -> Server:
    path = str(binary.resolve())

    def command(port: int, directory: Path) -> list[str]:
        storage = ["--memory"]
        if durable:
            data = directory / "data"
            data.mkdir()
            storage = ["--data", str(data)]
        return [path, "serve", "--port", str(port), "--threads", "1", *storage]

    return Server("weir", command)


def nchan() -> Server:
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    module = os.environ.get("NCHAN_MODULE", "/usr/lib/nginx/modules/ngx_nchan_module.so")
    if not (Path(nginx).exists() and Path(module).exists()):
        raise BenchError("the peer is missing: apt-get install nginx libnginx-mod-nchan")

    def command(port: int, directory: Path) -> list[str]:
        template = (HERE / "nchan.conf").read_text()
        config = directory / "nginx.conf"
        config.write_text(template.replace("@MODULE@", module).replace("@PORT@", str(port)))
        return [nginx, "-p", str(directory), "-c", str(config), "-e", "stderr"]

    return Server("nchan", command)


def bare_hub(rig: Rig) -> Server:
    return Server("bare", lambda port, _: [str(rig.barehub), str(port)])


def build(name: str, directory: Path) -> Path:
    program = directory / name
    command = [os.environ.get("CC", "cc"), "-O2", "-o", str(program), str(HERE / f"{name}.c")]
    if subprocess.run(command, check=False).returncode != 0:
        raise BenchError(f"could not build {name}")
    return program


def make_rig(directory: Path) -> Rig:
    """Builds the C programs in `directory` and picks the two cores."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise BenchError("two cores are needed: one for the server, one for the client")
    # Servers inherit this limit, and the idle scenario holds 10,000 connections.
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return Rig(build("sseload", directory), build("barehub", directory), *cores[:2])


def pinned(core: int, command: list[str]) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *command]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def is_healthy(port: int) -> bool:
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=1)) as connection:
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False


def create_pipeline(port: int) -> None:
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
        try:
            headers = {"Content-Type": "application/json"}
            connection.request("PUT", "/pipelines/p", json.dumps(PIPELINE), headers)
            response = connection.getresponse()
            detail = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            raise BenchError(f"PUT /pipelines/p failed: {error}") from None
    if response.status // 100 != 2:
        raise BenchError(f"PUT /pipelines/p got {response.status}: {detail}")


def other_cpu_seconds(rig: Rig) -> float:
    """A clock of the time the two cores give to anything but this program and its children.

    A child counts only once it has ended, so read this while no server runs.
    """
    names = {f"cpu{rig.server_core}", f"cpu{rig.client_core}"}
    rows = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    idle_ticks = sum(int(row[4]) + int(row[5]) for row in rows if row[0] in names)
    ours = sum(os.times()[:4])
    return 2 * time.monotonic() - idle_ticks / os.sysconf("SC_CLK_TCK") - ours


def process_tree(root: int) -> list[int]:
    """Returns `root` and all of its descendants."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # the process may just have ended
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    tree = [root]
    for pid in tree:
        tree.extend(children.get(pid, []))
    return tree


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        for pid in process_tree(process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def running(server: Server, core: int) -> Iterator[tuple[int, list[int]]]:
    """Runs a fresh server on `core` and yields its port and process ids."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        directory = Path(name)
        log = directory / "server.log"
        with log.open("wb") as output:
            command = pinned(core, server.command(port, directory))
            process = subprocess.Popen(command, cwd=directory, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + START_TIMEOUT_S
            while not is_healthy(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BenchError("did not become ready")
                time.sleep(0.02)
            yield port, process_tree(process.pid)
        except BenchError as error:
            tail = log.read_text(errors="replace")[-2000:]
            raise BenchError(f"{server.name}: {error}\n{tail}".rstrip()) from None
        finally:
            stop(process)


def measure(rig: Rig, server: Server, scenario: Scenario) -> Figures:
    """Runs one scenario once. sseload bounds its own running time."""
    start, other_before = time.monotonic(), other_cpu_seconds(rig)
    with running(server, rig.server_core) as (port, pids):
        subject = f"http://{HOST}:{port}/subjects/bench%d"
        source = subject
        options = [*scenario.options, *(f"--pid={pid}" for pid in pids)]
        if server.piped:
            create_pipeline(port)
            source = f"http://{HOST}:{port}/pipelines/p"
            options.append(f"--expect={PIPELINE_PROOF}")
        command = [str(rig.sseload), scenario.shape, subject, f"{source}/events", *options]
        result = subprocess.run(
            pinned(rig.client_core, command), capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise BenchError(f"{scenario.shape} failed: {result.stderr.strip()}")
    other = (other_cpu_seconds(rig) - other_before) / (2 * (time.monotonic() - start))
    report = json.loads(result.stdout) | {"other_busy": round(max(other, 0.0), 3)}
    return {key: value for key, value in report.items() if type(value) in (int, float)}


def lineup(rig: Rig, scenario: Scenario, binary: Path | None, durable: bool) -> list[Server]:
    """Returns the server under test, if there is one, any others, and last the baseline."""
    if binary is None:
        return [nchan()]
    plain = weir(binary, durable)
    if scenario.piped:
        return [replace(plain, name="pipeline", piped=True), replace(plain, name="plain")]
    return [plain, bare_hub(rig), nchan()] if scenario.has_floor else [plain, nchan()]


def ratio(tested: list[Figures], baseline: list[Figures], metric: str) -> Figures:
    """Dividing round by round cancels drift that is slower than a round."""
    each = [one[metric] / base[metric] for one, base in zip(tested, baseline, strict=True)]
    return {"median": statistics.median(each), "min": min(each), "max": max(each)}


def compare(rig: Rig, servers: list[Server], scenario: Scenario, rounds: int) -> dict[str, Any]:
    """Returns every run, each server's medians, and the ratios to the last server."""
    runs: dict[str, list[Figures]] = {server.name: [] for server in servers}
    for number in range(rounds):
        # Swap who goes first, so that drift in the machine's speed favours neither.
        for server in servers[::-1] if number % 2 else servers:
            runs[server.name].append(measure(rig, server, scenario))
    medians = {
        name: {key: statistics.median(run[key] for run in figures) for key in figures[0]}
        for name, figures in runs.items()
    }
    *tested, baseline = runs
    ratios = {
        f"{name}/{baseline}": {m: ratio(runs[name], runs[baseline], m) for m in scenario.metrics}
        for name in tested
    }
    return {
        "ratios": ratios,
        "disturbed": any(run["other_busy"] > DISTURBED for each in runs.values() for run in each),
        "medians": medians,
        "runs": runs,
    }


def print_table(title: str, scenario: Scenario, result: dict[str, Any]) -> None:
    medians, ratios = result["medians"], result["ratios"]
    header = "".join(f"{name:>14}{'spread':>8}" for name in medians)
    print(f"{title:<24}{header}")
    context = ["deliveries_per_read", "server_busy", "client_busy", "other_busy"]
    for metric in [*scenario.metrics, *context]:
        if not all(metric in figures for figures in medians.values()):
            continue
        row = f"  {metric:<22}"
        for name, figures in medians.items():
            median = figures[metric]
            row += f"{median:>14,.{0 if median >= 100 else 2}f}"
            samples = [run[metric] for run in result["runs"][name]]
            if metric in scenario.metrics and len(samples) > 1 and median:
                row += f"{(max(samples) - min(samples)) / median:>8.0%}"
            else:
                row += " " * 8
        print(row.rstrip())
        for names, each in ratios.items():
            if metric in each:
                text = "{median:>14.3g}  ({min:.3g} to {max:.3g}".format(**each[metric])
                better = "higher" if metric in THROUGHPUT else "lower"
                print(f"    {names:<20}{text}; {better} is better)")
    if result["disturbed"]:
        print("  disturbed: other work used these cores in at least one run; measure again")
    print(flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, metavar="BINARY", help="omit to measure Nchan alone")
    parser.add_argument("--scenario", choices=list(SCENARIOS), help="default: all of them")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="default: 3")
    parser.add_argument("--seconds", type=float, default=3, help="of load in a run; default: 3")
    parser.add_argument("--durable", action="store_true", help="give Weir --data, not --memory")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    runnable = [name for name, scenario in SCENARIOS.items() if args.weir or not scenario.piped]
    if args.scenario and args.scenario not in runnable:
        parser.error(f"{args.scenario} needs --weir")
    if args.durable and not args.weir:
        parser.error("--durable needs --weir")

    # Unwind on SIGTERM, as on Ctrl-C, so that no server is left running.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))

    results: dict[str, dict[str, Any]] = {}
    try:
        with tempfile.TemporaryDirectory(prefix="bench-") as directory:
            rig = make_rig(Path(directory))
            for name in [args.scenario] if args.scenario else runnable:
                scenario = SCENARIOS[name]
                options = (*scenario.options, f"--seconds={args.seconds}")
                scenario = replace(scenario, options=options)
                servers = lineup(rig, scenario, args.weir, args.durable)
                results[name] = compare(rig, servers, scenario, args.rounds)
                if not args.json:
                    print_table(name, scenario, results[name])
    except (BenchError, OSError) as error:
        print(f"compare.py: {error}", file=sys.stderr)
        return 1
    if args.json:
        print(json.dumps(results))
    return 0


if __name__ == "__main__":
    sys.exit(main())

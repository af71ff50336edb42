#!/usr/bin/env python3
"""Measure Weir against nginx + Nchan on this machine. See docs/performance.md."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rig import (
    HOST,
    BenchError,
    Rig,
    Server,
    bare_hub,
    make_rig,
    nchan,
    other_cpu_seconds,
    pinned,
    running,
    weir,
)

Figures = dict[str, float]
Round = dict[str, Figures]  # by the server's name

THROUGHPUT = ("deliveries_per_cpu_s", "deliveries_per_s")

# A round does not count when other work takes this share of the two cores in one of its runs.
DISTURBED = 0.05
# How many times as many rounds it tries, to get enough that count.
MAX_TRIES_PER_ROUND = 3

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
    goal: float  # for the ratio of the first figure
    options: tuple[str, ...] = ()
    piped: bool = False  # compare Weir through PIPELINE with plain Weir, not with Nchan
    durable: bool = False  # Weir is on disk, and its peers in memory
    has_floor: bool = False  # the kernel's work decides it, so the bare hub runs too

    @property
    def is_higher_better(self) -> bool:
        return self.metrics[0].endswith("_per_cpu_s")

    @property
    def bound(self) -> str:
        return f"at {'least' if self.is_higher_better else 'most'} {self.goal}"

    def is_met_by(self, ratio: float) -> bool:
        return ratio >= self.goal if self.is_higher_better else ratio <= self.goal


# Nchan numbers a channel's messages within each second in 16 bits, and stops delivering after
# number 32,767. So here, both servers get shorter bursts.
BURSTS = ("--burst=32000",)
LATENCY = ("p50_ms", "p99_ms", "cpu_us_per_delivery")

SCENARIOS = {
    "fanout": Scenario("fanout", THROUGHPUT, 10),
    "ingest": Scenario("ingest", THROUGHPUT, 2.2, BURSTS, has_floor=True),
    "durable-ingest": Scenario("ingest", THROUGHPUT, 1.2, BURSTS, durable=True),
    "latency": Scenario("latency", LATENCY, 0.75, has_floor=True),
    "idle": Scenario("idle", ("bytes_per_subscriber",), 0.05),
    "many": Scenario("many", THROUGHPUT, 1.4, has_floor=True),
    "pipeline-fanout": Scenario("fanout", THROUGHPUT, 0.8, piped=True),
    "pipeline-ingest": Scenario("ingest", THROUGHPUT, 0.7, piped=True),
}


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


def measure(rig: Rig, server: Server, scenario: Scenario) -> Figures:
    """Runs one scenario once. sseload bounds its own running time."""
    start, other_before = time.monotonic(), other_cpu_seconds(rig)
    with running(server, rig.server_core) as (port, pids):
        subject = f"{'https' if server.uses_tls else 'http'}://{HOST}:{port}/subjects/bench%d"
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


def lineup(rig: Rig, scenario: Scenario, binary: Path) -> list[Server]:
    """Returns the server under test, any others, and last the baseline."""
    plain = weir(binary, scenario.durable)
    if scenario.piped:
        return [replace(plain, name="pipeline", piped=True), replace(plain, name="plain")]
    return [plain, bare_hub(rig), nchan()] if scenario.has_floor else [plain, nchan()]


def ratio(tested: list[Figures], baseline: list[Figures], metric: str) -> Figures:
    """Dividing round by round cancels drift that is slower than a round."""
    each = [one[metric] / base[metric] for one, base in zip(tested, baseline, strict=True)]
    return {"median": statistics.median(each), "min": min(each), "max": max(each)}


def is_disturbed(server: Server, figures: Figures) -> bool:
    """The kernel's disk work for a server looks like other work, so its peer's run decides."""
    return not server.uses_disk and figures["other_busy"] > DISTURBED


def undisturbed_rounds(
    run: Callable[[Server], Figures], servers: list[Server], wanted: int
) -> tuple[list[Round], int]:
    """Returns the rounds that count, and how many did not."""
    kept: list[Round] = []
    for tried in range(1, MAX_TRIES_PER_ROUND * wanted + 1):
        # Swap who goes first, so that drift in the machine's speed favours neither.
        figures = {server.name: run(server) for server in servers[:: 1 if len(kept) % 2 else -1]}
        if not any(is_disturbed(server, figures[server.name]) for server in servers):
            kept.append(figures)
        if len(kept) == wanted:
            return kept, tried - wanted
    raise BenchError(f"other work used the cores in all but {len(kept)} of {tried} rounds")


def summarize(scenario: Scenario, servers: list[Server], rounds: list[Round]) -> dict[str, Any]:
    """Returns every run, each server's medians, the ratios to the last server, and the verdict."""
    runs = {server.name: [each[server.name] for each in rounds] for server in servers}
    medians = {
        name: {key: statistics.median(run[key] for run in figures) for key in figures[0]}
        for name, figures in runs.items()
    }
    *tested, baseline = runs
    ratios = {
        f"{name}/{baseline}": {m: ratio(runs[name], runs[baseline], m) for m in scenario.metrics}
        for name in tested
    }
    is_met = scenario.is_met_by(ratios[f"{tested[0]}/{baseline}"][scenario.metrics[0]]["median"])
    return {"is_met": is_met, "ratios": ratios, "medians": medians, "runs": runs}


def compare(rig: Rig, scenario: Scenario, binary: Path, count: int) -> dict[str, Any]:
    servers = lineup(rig, scenario, binary)
    rounds, disturbed = undisturbed_rounds(
        lambda server: measure(rig, server, scenario), servers, count
    )
    return summarize(scenario, servers, rounds) | {"disturbed_rounds": disturbed}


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
                better = "higher" if scenario.is_higher_better else "lower"
                print(f"    {names:<20}{text}; {better} is better)")
    print(f"  the goal of {scenario.bound} is {'met' if result['is_met'] else 'MISSED'}", end="; ")
    print(f"{result['disturbed_rounds']} disturbed rounds were measured again\n", flush=True)


def main(
    description: str | None,
    scenarios: dict[str, Scenario],
    run: Callable[[Rig, Scenario, Path, int], dict[str, Any]],
) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    parser.add_argument("--scenario", choices=list(scenarios), help="default: all of them")
    parser.add_argument("--rounds", type=int, default=7, metavar="N", help="default: 7")
    parser.add_argument("--seconds", type=float, default=3, help="of load in a run; default: 3")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    # Unwind on SIGTERM, as on Ctrl-C, so that no server is left running.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))

    results: dict[str, dict[str, Any]] = {}
    names = [args.scenario] if args.scenario else list(scenarios)
    with tempfile.TemporaryDirectory(prefix="bench-") as directory:
        rig = make_rig(Path(directory))
        for name in names:
            options = (*scenarios[name].options, f"--seconds={args.seconds}")
            scenario = replace(scenarios[name], options=options)
            try:
                results[name] = run(rig, scenario, args.weir, args.rounds)
            except BenchError as error:
                print(f"{parser.prog}: {name}: {error}", file=sys.stderr)
                continue
            if not args.json:
                print_table(name, scenario, results[name])
    if args.json:
        print(json.dumps(results))
    return int(sum(result["is_met"] for result in results.values()) < len(names))


if __name__ == "__main__":
    try:
        sys.exit(main(__doc__, SCENARIOS, compare))
    except (BenchError, OSError) as failure:
        sys.exit(f"compare.py: {failure}")

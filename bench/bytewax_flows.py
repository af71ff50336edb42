"""Bytewax's side of `totals` or `windows`, as named: turns the file `input` into `output`.

Prints the CPU seconds that this took, without Python's start and the imports. Steps take whole
batches wherever Bytewax has an operator for that, which is faster than `map` and `stateful_map`.
"""

from __future__ import annotations

import sys
import time
from datetime import UTC, datetime, timedelta
from operator import add
from pathlib import Path

import bytewax.operators as op
import orjson
from bytewax.connectors.files import FileSink, FileSource
from bytewax.dataflow import Dataflow, Stream
from bytewax.operators.windowing import EventClock, TumblingWindower, fold_window
from bytewax.recovery import RecoveryConfig, init_db_dir
from bytewax.run import cli_main

BATCH = 10_000  # lines; the default of 1,000 leaves a key only one or two values a batch
SNAPSHOT_INTERVAL = timedelta(seconds=1)
EPOCH = datetime.fromtimestamp(0, UTC)


class Total(op.StatefulBatchLogic[tuple[str, int], str, int]):
    def __init__(self, total: int | None) -> None:
        self.total = total or 0

    def on_batch(self, values: list[tuple[str, int]]) -> tuple[list[str], bool]:
        lines = []
        for key, amount in values:
            self.total += amount
            lines.append(orjson.dumps({"key": key, "total": self.total}).decode())
        return lines, self.RETAIN

    def snapshot(self) -> int:
        return self.total


def totals(lines: Stream[str]) -> Stream[tuple[str, str]]:
    def parse(batch: list[str]) -> list[tuple[str, tuple[str, int]]]:
        return [(v["device"], (v["device"], v["amount"])) for v in map(orjson.loads, batch)]

    return op.stateful_batch("total", op.flat_map_batch("parse", lines, parse), Total)


def windows(lines: Stream[str]) -> Stream[tuple[str, str]]:
    def parse(batch: list[str]) -> list[tuple[str, tuple[int, int]]]:
        return [(v["device"], (v["at"], v["amount"])) for v in map(orjson.loads, batch)]

    def write(item: tuple[str, tuple[int, int]]) -> tuple[str, str]:
        key, (minute, total) = item
        result = {"key": key, "start": minute * 60, "end": minute * 60 + 60, "value": total}
        return key, orjson.dumps(result).decode()

    clock: EventClock[tuple[int, int]] = EventClock(
        lambda value: datetime.fromtimestamp(value[0], UTC),
        wait_for_system_duration=timedelta(seconds=10),
        to_system_utc=lambda _: None,  # or times in the past would wake every key all the time
    )
    sums = fold_window(
        "sum",
        op.flat_map_batch("parse", lines, parse),
        clock,
        TumblingWindower(timedelta(minutes=1), align_to=EPOCH),
        builder=int,
        folder=lambda total, value: total + value[1],
        merger=add,
        ordered=False,
    )
    return op.map("write", sums.down, write)


def main(scenario: str) -> None:
    flow = Dataflow(scenario)
    lines = op.input("input", flow, FileSource(Path("input"), batch_size=BATCH))
    results = {"totals": totals, "windows": windows}[scenario](lines)
    op.output("output", results, FileSink(Path("output")))
    recovery = Path("recovery")
    recovery.mkdir()
    init_db_dir(recovery, 1)

    before = time.process_time()
    cli_main(flow, epoch_interval=SNAPSHOT_INTERVAL, recovery_config=RecoveryConfig(recovery))
    print(time.process_time() - before)


if __name__ == "__main__":
    main(sys.argv[1])

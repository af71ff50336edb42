"""Bytewax's side of `totals.py`: turns the file `input` into `output`.

Prints the CPU seconds that this took, without Python's start and the imports. Steps take whole
batches wherever Bytewax has an operator for that, which is faster than `map` and `stateful_map`.
"""

from __future__ import annotations

import time
from datetime import timedelta
from pathlib import Path

import bytewax.operators as op
import orjson
from bytewax.connectors.files import FileSink, FileSource
from bytewax.dataflow import Dataflow, Stream
from bytewax.recovery import RecoveryConfig, init_db_dir
from bytewax.run import cli_main

BATCH = 10_000  # lines; the default of 1,000 leaves a key only one or two values a batch
SNAPSHOT_INTERVAL = timedelta(seconds=1)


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


def main() -> None:
    flow = Dataflow("totals")
    lines = op.input("input", flow, FileSource(Path("input"), batch_size=BATCH))
    op.output("output", totals(lines), FileSink(Path("output")))
    recovery = Path("recovery")
    recovery.mkdir()
    init_db_dir(recovery, 1)

    before = time.process_time()
    cli_main(flow, epoch_interval=SNAPSHOT_INTERVAL, recovery_config=RecoveryConfig(recovery))
    print(time.process_time() - before)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""What a value costs in bulk: beside jq, and as keys multiply. See docs/performance.md."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from server import call, cpu_seconds, report, running

VALUES = 500_000
TEST = ".open and .level > 100"
SHAPE = "{seq, sensor, peak: (.recent | max)}"


def readings(keys: int) -> bytes:
    """NDJSON of 100-byte objects, whose sensors take turns."""
    line = b'{"seq":"%016d","sensor":"intake%05d","level":1284,"open":true,'
    line += b'"recent":[1279,1281,1283]}\n'
    return b"".join(line % (n, n % keys) for n in range(VALUES))


def through_weir(binary: Path, operators: list[object], text: bytes) -> tuple[float, list[bytes]]:
    """The server's CPU time from the upload to an SSE subscriber, and the values that it got."""
    with running(binary, "--threads", "1") as (port, pid):
        # Without back-pressure, a subscriber that fell behind would be spared some of the work.
        assert call(port, "PUT", "/subjects/s", b'{"whenFull":"block"}').status == 201
        definition = json.dumps({"source": {"subject": "s"}, "operators": operators}).encode()
        assert call(port, "PUT", "/pipelines/p", definition).status == 201
        stream = call(
            port, "GET", "/pipelines/p/events" if operators else "/subjects/s/events", None
        )
        upload = (port, "POST", "/subjects/s/stream?finish=true", text)
        before = cpu_seconds(pid)
        threading.Thread(target=call, args=upload, daemon=True).start()
        output = stream.read()
        seconds = cpu_seconds(pid) - before
    data = [line[6:] for line in output.splitlines() if line.startswith(b"data: ")]
    return seconds, data[1:-1]


def through_jq(jq: str, program: str, text: bytes) -> tuple[float, bytes]:
    before = os.times()
    output = subprocess.run([jq, "-c", program], input=text, capture_output=True, check=True).stdout
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), output


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, metavar="BINARY")
    parser.add_argument("--jq", default="jq", metavar="PROGRAM", help="jq 1.8; default: jq")
    args = parser.parse_args()
    version = subprocess.check_output([args.jq, "--version"], text=True).strip()
    texts = {keys: readings(keys) for keys in (1000, 10_000)}

    def beside_jq(operators: list[object], program: str) -> tuple[float, float]:
        ours, output = through_weir(args.weir, operators, texts[1000])
        theirs, expected = through_jq(args.jq, program, texts[1000])
        assert output == expected.splitlines()
        return ours * 1e6 / VALUES, theirs * 1e6 / VALUES

    def grouped(keys: int) -> float:
        debounce = {"debounce": {"for": "1m", "flush": True}}
        group = {"groupBy": {"key": ".sensor", "operators": [debounce]}}
        seconds, output = through_weir(args.weir, [group], texts[keys])
        assert sorted(output) == sorted(texts[keys].split()[-keys:])
        return seconds * 1e6 / VALUES

    results = [
        report(f"unchanged, Weir and {version}", lambda: beside_jq([], "."), 0.1),
        report(
            f"filter and map, Weir and {version}",
            lambda: beside_jq([{"filter": TEST}, {"map": SHAPE}], f"select({TEST}) | {SHAPE}"),
            0.5,
        ),
        report(
            "groupBy and debounce, 10,000 and 1,000 keys",
            lambda: (grouped(10_000), grouped(1000)),
            2,
        ),
    ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

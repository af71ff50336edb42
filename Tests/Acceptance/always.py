"""What the tests of `always` runs share: definitions, a way to hold a run up, and checks."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import Any

from harness import PATIENCE_S, Weir
from rigs import stored

P, EVENTS = "/pipelines/p", "/pipelines/p/events"
S = {"subject": "s"}
SUM = {"scan": {"initial": 0, "next": "$acc + ."}}
SAME = {"map": "."}
FEW = {"retain": {"values": 5}}
# Holds a run up, with one value in hand, for as long as the subject `gate` is false.
GATE = {
    "flatMap": {
        "maxPublishers": 1,
        "publisher": {
            "source": {"subject": "gate"},
            "operators": [{"first": "."}, {"map": "$outer"}],
        },
    }
}


def chain(source: Any, *operators: Any) -> dict[str, Any]:
    return {"source": source, "operators": list(operators)}


def always(source: Any, *operators: Any, **share: Any) -> dict[str, Any]:
    return {**chain(source, *operators), "share": {"connect": "always", **share}}


def gate(weir: Weir, is_open: bool) -> None:
    """Opens or shuts the way through `GATE`."""
    weir.put("/subjects/gate", {"kind": "currentValue"})
    weir.publish("gate", is_open)


def newest(weir: Weir, path: str = P) -> Any:
    reply = weir.request("GET", f"{path}/value")
    return None if reply.status == 404 else reply.ok().json


def reaches(measure: Callable[[], Any], expected: Any, seconds: float = PATIENCE_S) -> None:
    """Checks that `measure` comes to that result, and stays there."""
    deadline = time.monotonic() + seconds
    while measure() != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    time.sleep(0.1)
    assert measure() == expected


def expect_log(weir: Weir, expected: list[Any], path: str = P) -> None:
    reaches(lambda: stored(weir, path), expected)


def expect_newest(weir: Weir, expected: Any, path: str = P, seconds: float = PATIENCE_S) -> None:
    reaches(lambda: newest(weir, path), expected, seconds)


def metric(weir: Weir, name: str) -> float:
    """The sum of its series."""
    lines = weir.request("GET", "/metrics").ok().body.decode().splitlines()
    samples = [line.rsplit(" ", 1) for line in lines if line.startswith((f"{name} ", name + "{"))]
    assert samples, f"no metric {name}"
    return sum(float(value) for _, value in samples)


def simulate(weir: Weir, definition: Any, values: Iterable[Any], **members: Any) -> Any:
    """The events when each value is published to `s`, a second after the one before."""
    script = [{"at": 1000 * n, "subject": "s", "value": v} for n, v in enumerate(values, 1)]
    request = {"pipeline": definition, "script": script, **members}
    return weir.send("POST", "/simulate", request).ok().json["events"]

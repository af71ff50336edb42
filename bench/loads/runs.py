"""A run must not harm other clients or runs, nor pay for state that does not change."""

from __future__ import annotations

import http.client
import json
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from harness import Weir, eventually
from rigs import exists

from .lab import PATIENCE_S, Lab, metric, request, rest, status, written_kib
from .runner import Figure, exactly, ratio

Definition = dict[str, Any]
RUNAWAY = "reduce range(150000) as $i (0; . + $i)"


def always(subject: str, *operators: Any) -> Definition:
    share = {"connect": "always", "replay": 1}
    return {"source": {"subject": subject}, "operators": list(operators), "share": share}


def balance_beside(lab: Lab, hoarder: Definition) -> Iterator[Figure]:
    """Keeps balances while 500 paused subscribers each have a run of `hoarder`, on `logs`."""
    weir = lab.start()
    add = [{"scan": {"initial": 0, "next": "$acc + .sum"}}, {"map": "{user: $key, balance: .}"}]
    weir.put("/pipelines/balances", always("pay", {"groupBy": {"key": ".user", "operators": add}}))
    weir.put("/pipelines/feed", hoarder)
    weir.publish("pay", *({"user": user, "sum": 100} for user in range(200)))
    paused = [weir.subscribe("/pipelines/feed/events?demand=0") for _ in range(500)]
    for step, first in enumerate(range(200, 5200, 100)):
        if step < 20:
            weir.publish("logs", *["x" * 1000] * 50)
        elif step == 20:
            rest(weir)
        weir.publish("pay", *({"user": user, "sum": 100} for user in range(first, first + 100)))
        time.sleep(0.15 if step < 20 else 0.03)
    rest(weir)
    for stream in paused:
        stream.close()
    rest(weir)

    balances = weir.subscribe("/pipelines/balances/events?from=now")
    weir.publish("pay", {"user": 0, "sum": 1})
    values = (event.json for event in iter(balances.poll, None) if event.name == "message")
    balance = next((value["balance"] for value in values if value["user"] == 0), None)
    yield exactly("the balance after payments of 100 and 1", balance, 101)


def delay_beside(lab: Lab, start_load: Callable[[Weir], None]) -> Iterator[Figure]:
    """Times deliveries, in calm and beside a load."""
    weir = lab.start()
    stream, publisher = weir.subscribe("/subjects/bystander/events"), weir.connection()

    def median_ms() -> float:
        times: list[float] = []
        deadline = time.monotonic() + 3
        while time.monotonic() < deadline or len(times) < 3:
            began = time.monotonic()
            publisher.send("POST", "/subjects/bystander", b"1")
            assert stream.poll(PATIENCE_S), "a value was not delivered"
            times.append((time.monotonic() - began) * 1000)
            publisher.reply().ok()
            time.sleep(0.01)
        return statistics.median(times)

    calm = median_ms()
    start_load(weir)
    time.sleep(1)
    yield ratio("median time to deliver, over that in calm", median_ms(), calm, "ms", most=20)


def open_streams(lab: Lab, weir: Weir, requests: list[bytes]) -> None:
    streams = [lab.send(weir, each) for each in requests]
    assert {status(sock) for sock in streams} == {200}, "a run was refused"


def on_each_tick(program: str) -> Definition:
    return {"source": {"timer": "1ms"}, "operators": [{"map": program}, "ignoreOutput"]}


def writes_beside(
    lab: Lab, operators: Callable[[int], list[Any]], small: int = 900
) -> Iterator[Figure]:
    """Publishes to an `always` run whose `operators(count)` hold `small` values, or tenfold."""

    def kib_per_publish(count: int) -> float:
        weir = lab.start(f"data-{count}")
        values = [{"n": n, "pad": "x" * 100} for n in range(count + 60)]
        weir.put("/pipelines/p", always("in", *operators(count)))
        weir.publish("in", *values[:count])
        eventually(lambda: metric(weir, "weir_lag_values") == 0, PATIENCE_S)
        rest(weir, quiet_s=1.5)
        before = written_kib(weir)
        for value in values[count:]:
            weir.publish("in", value)
            time.sleep(0.05)
        rest(weir, quiet_s=0.2)
        written = written_kib(weir) - before
        assert weir.get("/pipelines/p")["lastError"] is None, "the run failed"
        weir.kill()
        return written / 60

    few, many = kib_per_publish(small), kib_per_publish(10 * small)
    what = f"written for a publish, {10 * small:,} waiting over {small:,}"
    yield ratio(what, many, few, "KiB", most=2)


def always_state_wiped(lab: Lab) -> Iterator[Figure]:
    """Paused subscribers of a cold `buffer` use up the runs' memory, beside an `always` run."""
    buffer = {"buffer": {"size": 1000, "whenFull": "dropOldest"}}
    yield from balance_beside(lab, {"source": {"subject": "logs"}, "operators": [buffer]})


def runaway_runs(lab: Lab) -> Iterator[Figure]:
    """100 runs use nearly all their steps on every tick, beside an unrelated subject."""
    runs = [request("POST", "/run", on_each_tick(RUNAWAY))] * 100
    yield from delay_beside(lab, lambda weir: open_streams(lab, weir, runs))


def runaway_regexes(lab: Lab) -> Iterator[Figure]:
    """100 runs backtrack in a regular expression on every tick, beside an unrelated subject."""
    runs = [request("POST", "/run", on_each_tick('"a" * 40 + "!" | test("^(a|a)*$")'))] * 100
    yield from delay_beside(lab, lambda weir: open_streams(lab, weir, runs))


def subscribe_to_each(lab: Lab, weir: Weir, definition: Definition) -> None:
    """Has 100 clients each subscribe with a parameter of their own."""
    weir.put("/pipelines/p", {"params": {"user": 0}, **definition})
    paths = [f"/pipelines/p/events?param.user={n}" for n in range(100)]
    open_streams(lab, weir, [request("GET", path) for path in paths])


def runaway_stateless(lab: Lab) -> Iterator[Figure]:
    """100 stateless pipelines use nearly all their steps on each of many values."""

    def start_load(weir: Weir) -> None:
        operators = [{"filter": f"({RUNAWAY}) < $user"}]
        subscribe_to_each(lab, weir, {"source": {"subject": "in"}, "operators": operators})
        weir.publish("in", *range(1000))

    yield from delay_beside(lab, start_load)


def runaway_shared(lab: Lab) -> Iterator[Figure]:
    """100 shared runs use nearly all their steps on every tick."""
    shared = {**on_each_tick(f"({RUNAWAY}) + $user"), "share": True}
    yield from delay_beside(lab, lambda weir: subscribe_to_each(lab, weir, shared))


def runaway_subscribes(lab: Lab) -> Iterator[Figure]:
    """20 clients keep asking for a run whose source takes nearly all its steps to compute."""
    body = json.dumps({"source": {"just": {"$jq": RUNAWAY}}}).encode()

    def keep_asking(weir: Weir) -> None:
        with suppress(OSError, http.client.HTTPException):  # until the server is stopped
            while True:
                weir.request("POST", "/run", body, seconds=PATIENCE_S)

    def start_load(weir: Weir) -> None:
        for _ in range(20):
            threading.Thread(target=keep_asking, args=(weir,), daemon=True).start()

    yield from delay_beside(lab, start_load)


def checkpoint_growth(lab: Lab) -> Iterator[Figure]:
    """An `always` run confirms each value now and reminds of it in an hour."""
    remind = {
        "source": {"just": {"$jq": "."}},
        "operators": [{"delay": "1h"}, {"prepend": {"just": "ok"}}],
    }
    yield from writes_beside(lab, lambda _: [{"flatMap": remind}])


def assign_in_the_middle(lab: Lab) -> Iterator[Figure]:
    """An `always` run has `assign` as its last operator, and then before a last `map`."""
    count = 50_000

    def done(weir: Weir) -> int:
        path = "/pipelines/p/value"
        return weir.get(path) + 1 if exists(weir, path) else 0

    def rate(store: str, *operators: Any) -> float:
        weir = lab.start(store)
        weir.put("/pipelines/p", always("in", *operators))
        weir.publish("in", *range(count))
        began = time.monotonic()
        while (passed := done(weir)) < count and time.monotonic() < began + 3:
            time.sleep(0.02)
        seconds = time.monotonic() - began
        assert weir.get("/subjects/out")["published"] >= passed > 0, "`assign` left values out"
        assigned = [item["value"] for item in weir.get("/subjects/out/values?limit=1000")["items"]]
        assert assigned == list(range(len(assigned))), "`assign` changed the order"
        weir.kill()
        return passed / seconds

    assign, same = {"assign": "out"}, {"map": "."}
    rounds = [(rate(f"a{n}", same, assign), rate(f"b{n}", assign, same)) for n in range(3)]
    last, middle = map(statistics.median, zip(*rounds, strict=True))
    yield ratio("rate with `assign` in the middle, over last", middle, last, "a second", least=0.5)

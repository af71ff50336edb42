"""What a request costs must not grow with things that it does not concern."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterator

from harness import Weir, eventually

from .lab import PATIENCE_S, Lab, cpu_ms, create, flood, least, metric, request, rest, status
from .runner import Figure, exactly, ratio


def subscribe_cost(lab: Lab, name: str, pattern: str) -> Iterator[Figure]:
    """300 clients subscribe at once, each to a `pattern` that matches one subject `name`."""
    weir = lab.start()
    statuses: Counter[int] = Counter()

    def storm() -> float:
        clients = [lab.connect(weir) for _ in range(300)]
        rest(weir, quiet_s=0.2)
        before = cpu_ms(weir)
        for n, sock in enumerate(clients):
            sock.sendall(request("GET", f"/events?subject={pattern.format(n)}"))
        answers = [status(sock) for sock in clients]
        rest(weir, quiet_s=0.1)  # work that is put off until after the reply counts too
        spent = cpu_ms(weir) - before
        statuses.update(answers)
        for sock in clients:
            sock.close()
        eventually(lambda: metric(weir, "weir_subscriptions") == 0, PATIENCE_S)
        return spent / max(1, answers.count(200))

    costs = []
    for numbers in (range(10_000), range(10_000, 100_000)):
        create(weir, name, numbers)
        rest(weir, quiet_s=1.5)
        costs.append(least(storm))
    few, many = costs
    yield ratio("CPU for a subscribe, 100,000 subjects over 10,000", many, few, "ms", most=2)
    yield exactly("replies other than 200", {k: n for k, n in statuses.items() if k != 200}, {})

    stream = weir.subscribe(f"/events?subject={pattern.format(7)}&from=start")
    weir.publish(name.format(70), "another's")
    weir.publish(name.format(7), 2)
    assert stream.values(2) == [{"subject": name.format(7), "value": n} for n in (1, 2)]


def tenfold(lab: Lab, what: str, small: int, work: Callable[[Weir, int], float]) -> Figure:
    """Compares the CPU that `work` reports for two sizes, each time on a new server."""
    stores = itertools.count()

    def cost(size: int) -> float:
        weir = lab.start(f"data-{next(stores)}")
        spent = work(weir, size)
        weir.kill()
        return spent

    few, many = least(lambda: cost(small), 3), least(lambda: cost(10 * small), 3)
    return ratio(f"CPU for {10 * small:,} {what} over {small:,}", many, few, "ms", most=15)


def pattern_storm(lab: Lab) -> Iterator[Figure]:
    """300 clients subscribe to `user.N.*` at once, among 10,000 and 100,000 subjects."""
    yield from subscribe_cost(lab, "user.{}.inbox", "user.{}.*")


def blocked_quadratic(lab: Lab) -> Iterator[Figure]:
    """A subscriber drains a `block` subject on which 1,000 and 10,000 producers wait."""

    def drain(weir: Weir, count: int) -> float:
        weir.put("/subjects/q", {"whenFull": "block", "retain": {"values": 1}})
        stream = weir.subscribe("/subjects/q/events?demand=0")
        producers = [
            lab.send(weir, request("POST", "/subjects/q?wait=5m", n)) for n in range(count)
        ]
        details = "/subjects?match=q&detail=true"
        eventually(lambda: weir.get(details)["items"][0]["blocked"] == count - 1, PATIENCE_S)
        before = cpu_ms(weir)
        weir.demand(stream, "unlimited")
        values = stream.values(count)
        spent = cpu_ms(weir) - before
        assert sorted(values) == list(range(count)), "values were lost or repeated"
        assert {status(sock) for sock in producers} == {200}, "a producer was refused"
        for sock in producers:
            sock.close()
        return spent

    yield tenfold(lab, "producers", 1000, drain)


def defaults_quadratic(lab: Lab) -> Iterator[Figure]:
    """800 and 8,000 patterns are given defaults."""

    def define(weir: Weir, count: int) -> float:
        settings = {"kind": "currentValue"}
        requests = [request("PUT", f"/subjects/tenant{n}.*", settings) for n in range(count)]
        before = cpu_ms(weir)
        flood(weir, requests, connections=50)
        spent = cpu_ms(weir) - before
        weir.publish(f"tenant{count - 1}.door", 1)
        assert weir.get(f"/subjects/tenant{count - 1}.door")["kind"] == "currentValue"
        return spent

    yield tenfold(lab, "patterns", 800, define)


def snapshot_after_restart(lab: Lab) -> Iterator[Figure]:
    """A client reads the newest values of 30,000 subjects, before a restart and after it."""
    count = 30_000

    def snapshot(weir: Weir) -> float:
        before = cpu_ms(weir)
        path = f"/events?subject=d.*&limit={count}&format=ndjson"
        body = weir.request("GET", path, seconds=PATIENCE_S).ok().body
        spent = cpu_ms(weir) - before
        lines = set(body.split())
        assert len(lines) == body.count(b'{"on":true}') == count, body[:200]
        return spent

    def usual_cost(weir: Weir) -> float:
        snapshot(weir)  # the first may have to read the disk
        rest(weir)
        return least(lambda: snapshot(weir))

    first = lab.start()
    first.put("/subjects/d.*", {"kind": "currentValue"})
    create(first, "d.{}", range(count), {"on": True})
    before = usual_cost(first)
    assert first.stop() == 0
    after = usual_cost(lab.start())
    yield ratio("CPU for a snapshot, after a restart over before", after, before, "ms", most=2)


def leading_wildcard_storm(lab: Lab) -> Iterator[Figure]:
    """300 clients subscribe to `*.N.inbox` at once, among 10,000 and 100,000 subjects."""
    yield from subscribe_cost(lab, "user.{}.inbox", "*.{}.inbox")

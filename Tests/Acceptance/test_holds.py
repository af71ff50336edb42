"""A durable reader holds its input: retention spares what an `always` run has yet to commit."""

import json
import threading
import time

import pytest
from always import (
    FEW,
    GATE,
    SUM,
    P,
    S,
    always,
    expect_log,
    expect_newest,
    gate,
    metric,
    reaches,
)
from harness import eventually
from rigs import KIB, cases, noise, stored

pytestmark = pytest.mark.conformance


def test_a_burst_larger_than_the_default_retention_is_counted_whole(weir):
    by_key = {"groupBy": {"key": ". % 100", "operators": [SUM]}}
    weir.put(P, always(S, by_key, {"map": "1"}, SUM))
    assert weir.publish("s", *range(110_000))["count"] == 110_000
    expect_newest(weir, 110_000, seconds=30)
    assert metric(weir, "weir_missed_total") == 0


@cases(
    ("head", "log"),
    {
        "a name": ([{"subject": "in.a"}], "/subjects/in.a"),
        "a pattern": ([{"subject": "in.*"}], "/subjects/in.a"),
        "an inner source": (
            [{"just": 0}, {"flatMap": {"subject": {"name": "in.a", "from": "start"}}}],
            "/subjects/in.a",
        ),
        "a shared pipeline": ([{"pipeline": "feed"}], "/pipelines/feed"),
    },
)
def test_retention_spares_what_an_always_run_has_yet_to_commit(weir, head, log):
    weir.put("/subjects/in.a", FEW)
    weir.put("/pipelines/feed", always({"subject": "raw"}, **FEW))
    subject = "raw" if log == "/pipelines/feed" else "in.a"
    gate(weir, True)
    weir.put(P, always(*head, GATE))
    weir.publish(subject, 0)
    expect_log(weir, [0])

    gate(weir, False)
    weir.publish(subject, *range(1, 50))
    expect_newest(weir, 49, log)
    assert stored(weir, log)[-40:] == list(range(10, 50))
    gate(weir, True)
    expect_log(weir, list(range(50)))
    expect_log(weir, list(range(45, 50)), log)


@cases("defaults", {"age": {"retain": {"age": "300ms"}}, "expiry": {"expire": "300ms"}})
def test_time_takes_nothing_from_an_always_run(weir, defaults):
    weir.put("/subjects/in.*", defaults)
    gate(weir, False)
    weir.put(P, always({"subject": "in.*"}, GATE))
    weir.publish("in.a", *range(10))
    weir.publish("in.b", *range(10, 20))
    time.sleep(2.5)
    gate(weir, True)
    expect_log(weir, list(range(20)))


def test_when_the_room_for_held_values_is_used_up_a_publish_waits_and_then_gets_429(
    on_store, store
):
    weir = on_store("--max-memory" if store == "memory" else "--max-disk", "16MiB")
    weir.put("/subjects/s", FEW)
    gate(weir, False)
    weir.put("/pipelines/tally", always(S, {"map": ".[0]"}, GATE))
    for accepted in range(128):  # twice the room
        reply = weir.send("POST", "/subjects/s?wait=200ms", [accepted, noise(128 * KIB)])
        if reply.status != 200:
            break
    assert "tally" in reply.problem(429, "full")["detail"]
    assert "retry-after" in reply.headers
    assert 32 <= accepted <= 96
    assert weir.get("/subjects/s")["published"] == accepted
    weir.publish("other", noise(128 * KIB))

    body = json.dumps([accepted, noise(128 * KIB)]).encode()
    waiting = weir.connection().send("POST", "/subjects/s", body)
    waiting.expect_silence()
    gate(weir, True)
    waiting.reply().ok()
    expect_log(weir, list(range(accepted + 1)), "/pipelines/tally")


def test_a_source_with_a_buffer_holds_nothing_and_what_it_misses_is_counted(weir):
    weir.put("/subjects/s", FEW)
    gate(weir, False)
    weir.put(P, always({"subject": {"name": "s", "buffer": 2}}, GATE))
    weir.publish("s", *range(50))
    reaches(lambda: weir.get("/subjects/s")["retained"], 5)
    gate(weir, True)
    expect_newest(weir, 49)
    taken = stored(weir, P)
    assert len(taken) < 10
    reaches(lambda: metric(weir, "weir_missed_total"), 50 - len(taken))


def test_a_current_value_is_still_conflated(weir):
    weir.put("/subjects/s", {"kind": "currentValue"})
    gate(weir, False)
    weir.put(P, always(S, GATE))
    for n in range(20):
        weir.publish("s", n)
    gate(weir, True)
    expect_newest(weir, 19)
    assert len(stored(weir, P)) < 5


@cases("deleted", {"the reader": P, "the subject": "/subjects/s"})
def test_delete_releases_held_values(weir, deleted):
    weir.put("/subjects/s", FEW)
    gate(weir, False)
    weir.put(P, always(S, GATE))
    weir.publish("s", *(noise(KIB) for _ in range(50)))
    assert weir.get("/subjects/s")["retained"] > 40
    eventually(lambda: metric(weir, "weir_held_bytes") > 20 * KIB)
    weir.request("DELETE", deleted).ok()
    reaches(lambda: metric(weir, "weir_held_bytes"), 0)
    if deleted == P:
        reaches(lambda: weir.get("/subjects/s")["retained"], 5)


def test_assign_publishes_each_value_once_across_kills(lasting):
    weir = lasting()
    weir.put("/subjects/out", {})
    weir.put(P, always(S, {"assign": "out"}, SUM))
    for first in range(0, 600, 100):
        watcher = weir.subscribe("/subjects/out/events")
        weir.publish("s", *range(first, first + 100))
        watcher.values(10)
        weir.kill()
        weir = lasting()
    expect_newest(weir, sum(range(600)), seconds=30)
    assert stored(weir, "/subjects/out") == list(range(600))


def test_a_call_that_a_kill_cut_off_is_made_again(lasting, remote):
    killed, flags = threading.Event(), ("--allow-outbound", remote.address)
    remote.routes["/"] = lambda call: killed.wait(30) and call.answer(200, call.body)
    http = {"url": f"{remote.url}/", "method": "POST", "body": {"$jq": "."}, "expect": "json"}
    weir = lasting(*flags)
    weir.put(P, always(S, {"flatMap": {"http": http}}))
    weir.publish("s", 7)
    eventually(lambda: remote.calls)
    weir.kill()
    killed.set()
    expect_log(lasting(*flags), [7])


def test_group_by_has_no_default_limit_on_groups(weir):
    weir.put(P, always(S, {"groupBy": {"key": ".", "operators": [{"map": "1"}]}}, SUM))
    weir.publish("s", *range(10_500))
    expect_newest(weir, 10_500)

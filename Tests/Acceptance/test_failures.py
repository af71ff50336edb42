"""A failure does not erase the state of an `always` run: it skips a value or stalls the run."""

import threading
import time

import pytest
from always import (
    EVENTS,
    FEW,
    GATE,
    SUM,
    P,
    S,
    always,
    chain,
    expect_log,
    expect_newest,
    gate,
    metric,
    reaches,
    simulate,
)
from harness import eventually
from rigs import ADMIN, KIB, bearer, cases, items, noise
from tokens import SECRET, token

pytestmark = pytest.mark.conformance

NUMBER = {"tryMap": "tonumber"}
PARSED = chain({"just": {"$jq": "."}}, NUMBER)


def failures(weir):
    return items(weir, P, "failures")


def values_among_warnings(stream, count):
    """The next values. Warnings may come between them, but no gap, reset or completion."""
    values = []
    while len(values) < count:
        event = stream.poll()
        assert event and event.name in ("message", "weir-warning"), (event, values)
        if event.name == "message":
            values.append(event.json)
    return values


@cases(
    ("operator", "code"),
    {
        "a try operator": (NUMBER, "expression"),
        "decode": ("decode", "decode"),
        "within groupBy": ({"groupBy": {"key": "0", "operators": [NUMBER]}}, "expression"),
        "the publisher of flatMap": ({"flatMap": PARSED}, "expression"),
        "the publisher of switchToLatest": ({"switchToLatest": PARSED}, "expression"),
    },
)
def test_a_failure_that_one_value_causes_costs_only_that_value(weir, operator, code):
    weir.put(P, always(S, operator, SUM))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", "10")
    assert stream.values(1) == [10]
    weir.publish("s", "poison")
    assert stream.control("warning")["code"] == code
    weir.publish("s", "1")
    assert stream.values(1) == [11]
    assert weir.get(P)["status"] == "running"


def test_a_bad_value_leaves_groups_timers_and_values_in_flight_alone(weir):
    pairs = {"groupBy": {"key": ". % 2", "operators": [{"collect": 2}]}}
    weir.put(P, always(S, NUMBER, {"delay": "300ms"}, pairs))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", "1", "2", "poison", "3", "4")
    assert values_among_warnings(stream, 2) == [[1, 3], [2, 4]]


@cases(
    ("operators", "expected"),
    {
        "catch": ([NUMBER, SUM, {"catch": {"just": -1}}], [10, -1]),
        "replaceError": ([NUMBER, SUM, {"replaceError": -1}], [10, -1]),
        "retry": ([NUMBER, SUM, {"retry": 1}], [10, 1]),
        "in the enclosing chain": ([{"flatMap": PARSED}, SUM, {"retry": 1}], [10, 1]),
    },
)
def test_a_failure_travels_to_a_later_operator_that_handles_it(weir, operators, expected):
    pipelines = {"p": always(S, *operators)}
    events = simulate(weir, chain({"pipeline": "p"}), ["10", "poison", "1"], pipelines=pipelines)
    assert [event["value"] for event in events if "value" in event] == expected


@pytest.mark.parametrize("share", [{}, {"share": True}], ids=["cold", "auto"])
def test_other_runs_fail_as_in_combine(weir, share):
    weir.put(P, chain(S, NUMBER, SUM) | share)
    stream = weir.subscribe(EVENTS)
    weir.publish("s", "10", "poison", "1")
    assert (stream.values(1), stream.completion()) == ([10], "expression")


def test_a_failing_source_stalls_the_run_which_keeps_its_state_and_its_input(lasting, remote):
    broken, mended, times = threading.Event(), threading.Event(), []

    def answer(call):
        broken.wait(30)
        times.append(time.monotonic())
        call.answer(200 if mended.is_set() else 503)

    remote.routes["/"] = answer
    side = chain({"http": {"url": f"{remote.url}/", "expect": "text"}}, "ignoreOutput")
    weir = lasting("--allow-outbound", remote.address)
    weir.put("/subjects/s", FEW)
    weir.put(P, always({"merge": [S, side]}, SUM))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", 100)
    assert stream.values(1) == [100]

    logged = weir.log()
    broken.set()
    assert stream.control("warning")["code"] == "status"
    eventually(lambda: weir.get(P)["status"] == "stalled")
    eventually(lambda: metric(weir, "weir_stalled_runs") == 1)
    eventually(lambda: weir.log() != logged)
    eventually(lambda: len(times) >= 2)
    time.sleep(0.3)  # for the second attempt to fail
    weir.publish("s", *[1] * 20)
    mended.set()
    assert values_among_warnings(stream, 20) == list(range(101, 121))
    eventually(lambda: len(times) >= 3)
    assert times[1] - times[0] > 0.9 and times[2] - times[1] > 1.8, "it did not wait"
    eventually(lambda: weir.get(P)["status"] == "running")
    eventually(lambda: metric(weir, "weir_stalled_runs") == 0)


@cases(
    "operators",
    {
        "a timeout": [{"timeout": {"after": "1s", "error": {"code": "boom"}}}],
        "a retry that is used up": [{"merge": [{"subject": "side"}]}, {"retry": 1}],
    },
)
def test_a_failure_that_no_value_caused_stalls_the_run_with_a_warning_and_no_reset(weir, operators):
    weir.put(P, always(S, SUM, *operators))
    stream = weir.subscribe(EVENTS)
    weir.send("POST", "/subjects/side/fail", {"code": "boom"}).ok()
    assert stream.control("warning")["code"] == "boom"
    event = stream.poll(0.3)
    assert not stream.ended and (event is None or event.name == "weir-warning"), event
    eventually(lambda: weir.get(P)["status"] == "stalled")


def test_a_run_at_its_limit_stalls_and_loses_nothing_once_it_is_given_room(lasting):
    weir = lasting("--max-run-memory", "256KiB")
    weir.put(P, always(S, {"collect": 20}, {"map": "map(.[0])"}))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", *([n, noise(32 * KIB)] for n in range(20)))
    assert stream.control("warning")["code"] == "limit"
    weir.stop()
    expect_log(lasting(), [list(range(20))])


def test_a_pipeline_tells_its_status_and_its_lag(weir):
    weir.put("/pipelines/cold", chain(S))
    weir.put("/pipelines/done", always({"just": 1}))
    gate(weir, False)
    weir.put(P, always(S, GATE))
    weir.publish("s", *range(50))
    assert (weir.get("/pipelines/cold")["status"], weir.get(P)["status"]) == ("idle", "running")
    reaches(lambda: weir.get("/pipelines/done")["status"], "finished")
    eventually(lambda: 48 <= weir.get(P)["lag"] <= 50)
    gate(weir, True)
    expect_newest(weir, 49)
    reaches(lambda: weir.get(P)["lag"], 0)


def test_failures_lists_what_was_skipped_for_the_admin_and_across_a_kill(lasting):
    guarded = lasting("--token", ADMIN, "--jwt-secret", SECRET)
    guarded.headers = bearer(ADMIN)
    began = time.time()
    guarded.put(P, always(S, {"map": ".text"}, "decode", SUM))
    guarded.publish("s", {"text": "1"}, 5, {"text": "{"}, {"text": '"two"'}, {"text": "3"})
    expect_log(guarded, [1, 4])
    listed = failures(guarded)
    assert [(item["value"], item["error"]["code"]) for item in listed] == [
        (5, "expression"),
        ("{", "decode"),
        ("two", "expression"),
    ]
    assert len({item["id"] for item in listed}) == 3
    assert all(began - 1 < item["time"] < time.time() + 1 for item in listed)
    reader = bearer(token({"pipelines": ["p"]}))
    guarded.request("GET", f"{P}/failures", headers=reader).problem(403, "forbidden")

    guarded.kill()
    weir = lasting("--token", ADMIN)
    weir.headers = bearer(ADMIN)
    assert failures(weir) == listed


@cases(("count", "size", "kept"), {"count": (10_050, 0, [10_000]), "size": (40, 512, range(8, 33))})
def test_failures_keeps_only_the_last_ones(weir, count, size, kept):
    weir.put(P, always(S, {"map": 'if type == "array" then error("bad") else . end'}))
    batch = 1 if size else 1005  # each fits in a message of NATS
    for first in range(0, count, batch):
        weir.publish("s", *([n, noise(size * KIB)] for n in range(first, first + batch)))
    weir.publish("s", "last")
    expect_log(weir, ["last"])
    numbers = [item["value"][0] for item in failures(weir)]
    assert len(numbers) in kept
    assert numbers == list(range(count - len(numbers), count))


@cases(
    ("query", "log"),
    {"by default": ("", [1, 3, 6, 10]), "now": ("?from=now", [4]), "-1": ("?from=-1", [3, 7])},
)
def test_restart_gives_fresh_state_and_a_new_log(weir, query, log):
    weir.put(P, always(S, SUM))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", 1, 2, 3)
    assert stream.values(3) == [1, 3, 6]
    weir.request("POST", f"{P}/restart{query}").ok()
    assert stream.control("reset")["reason"] == "restarted"
    weir.publish("s", 4)
    expect_log(weir, log)


def test_only_an_always_pipeline_can_be_restarted(weir):
    for n, share in enumerate([{}, {"share": True}, {"share": {"connect": "manual"}}]):
        weir.put(f"/pipelines/p{n}", chain(S, SUM) | share)
        weir.request("POST", f"/pipelines/p{n}/restart").problem(409, "not_connectable")

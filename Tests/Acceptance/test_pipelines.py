"""Pipelines over HTTP in real time. What each operator does is in the cases, on a virtual clock."""

import json
import time

import pytest
from harness import eventually

JSON_TYPE = {"Content-Type": "application/json"}
EVENTS = "/pipelines/p/events"
S = {"subject": "s"}
SUM = {"scan": {"initial": 0, "next": "$acc + ."}}
DOUBLE = {"map": ". * 2"}


def pipeline(source, *operators, **members):
    return {"source": source, "operators": list(operators), **members}


def run(weir, source, *operators, query="", **options):
    body = json.dumps(pipeline(source, *operators)).encode()
    return weir.subscribe(f"/run{query}", body=body, headers=JSON_TYPE, **options)


# Defining


def test_a_pipeline_is_defined_described_listed_and_deleted(weir):
    definitions = [pipeline(S), pipeline(S), pipeline(S, DOUBLE, description="Doubles")]
    assert [weir.put("/pipelines/p", body).status for body in definitions] == [201, 200, 200]
    stream = weir.subscribe(EVENTS)
    described = weir.get("/pipelines/p")
    assert (described["name"], described["definition"]) == ("p", definitions[-1])
    assert (described["subscribers"], described["skipped"]) == (1, 0)
    assert [item["name"] for item in weir.get("/pipelines")["items"]] == ["p"]
    assert weir.request("DELETE", "/pipelines/p").status == 204
    assert stream.completion() == "deleted"
    weir.request("GET", "/pipelines/p").problem(404, "not_found")


def test_a_misspelt_operator_gets_a_suggestion_and_leaves_the_pipeline_running(weir):
    weir.put("/pipelines/p", pipeline(S, DOUBLE))
    stream = weir.subscribe(EVENTS)
    reply = weir.send("PUT", "/pipelines/p", pipeline(S, DOUBLE, {"debonce": "1s"}))
    assert reply.problem(400, "invalid_definition")["pointer"].startswith("/operators/1")
    assert b"debounce" in reply.body
    weir.publish("s", 2)
    assert stream.values(1) == [4]


# Parameters

ECHO = pipeline({"just": {"$jq": "[$n, $text, $any]"}}, params={"n": 1, "text": "a", "any": None})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", [1, "a", None]),
        ("param.n=2.5&param.text=42", [2.5, "42", None]),
        ("param.text=%22%C3%A9%22&param.any=%5B1%5D", [1, '"é"', [1]]),
    ],
)
def test_a_parameter_is_read_as_json_unless_its_default_is_a_string(weir, query, expected):
    weir.put("/pipelines/p", ECHO)
    assert weir.subscribe(f"{EVENTS}?{query}").values(1) == [expected]


def test_an_unknown_or_mistyped_parameter_is_a_400(weir):
    weir.put("/pipelines/p", ECHO)
    for query in ("other=1", "n=true", "n=%221%22", "n=abc", "claims=%7B%7D"):
        weir.request("GET", f"{EVENTS}?param.{query}").problem(400, "invalid_parameter")


# Cold and stateless


def test_each_subscriber_of_a_cold_pipeline_has_its_own_state(weir):
    weir.put("/pipelines/p", pipeline(S, SUM))
    early = weir.subscribe(EVENTS)
    weir.publish("s", 1)
    late = weir.subscribe(EVENTS)
    weir.publish("s", 10)
    assert (early.values(2), late.values(1)) == ([1, 11], [10])


def test_a_cold_run_ends_with_its_connection_and_a_reconnect_starts_afresh(start):
    weir = start("--heartbeat", "1s")
    weir.put("/pipelines/p", pipeline(S, SUM))
    first = weir.subscribe(EVENTS)
    weir.publish("s", 5)
    assert first.values(1) == [5]
    first.close()
    eventually(lambda: weir.get("/pipelines/p")["runs"] == 0)
    second = weir.subscribe(EVENTS, after=first.last_id)
    assert second.control("reset")["reason"] == "restarted"
    weir.publish("s", 1)
    assert second.values(1) == [1]


def test_a_finished_cold_run_is_not_run_again_by_a_reconnect(weir):
    weir.put("/pipelines/p", pipeline({"just": 1}))
    stream = weir.subscribe(EVENTS)
    assert (stream.values(1), stream.completion()) == ([1], "finished")
    assert weir.open(EVENTS, {"Last-Event-ID": stream.last_id}).status == 204


@pytest.mark.parametrize("query", ["buffer=1", "overflow=fail", "from=start"])
def test_log_options_are_refused_only_where_there_is_no_log(weir, query):
    kinds = [pipeline(S, SUM), pipeline(S, DOUBLE)]
    for n, definition in enumerate(kinds):
        weir.put(f"/pipelines/p{n}", definition)
    assert [weir.open(f"/pipelines/p{n}/events?{query}").status for n in range(2)] == [400, 200]


def test_a_stateless_pipeline_resumes_from_the_log_long_after_its_subscriber_left(start):
    weir = start("--linger", "50ms", "--heartbeat", "1s")
    weir.put("/pipelines/p", pipeline(S, {"filter": ". % 2 == 1"}, DOUBLE, "encode"))
    first = weir.subscribe(EVENTS)
    weir.publish("s", 1, 2, 3)
    assert first.values(1) == ["2"]
    first.close()
    eventually(lambda: weir.get("/pipelines/p")["subscribers"] == 0)
    time.sleep(0.3)
    weir.publish("s", 4, 5)
    assert weir.subscribe(EVENTS, after=first.last_id).values(2) == ["6", "10"]
    assert weir.subscribe(f"{EVENTS}?from=start").values(3) == ["2", "6", "10"]


def test_the_gaps_of_a_source_reach_the_subscriber(weir):
    weir.put("/subjects/s", {"retain": {"values": 2}})
    weir.publish("s", 1, 2, 3, 4, 5)
    stream = run(weir, {"subject": {"name": "s", "from": "start"}}, SUM)
    assert stream.control("gap")["missed"] == 3
    assert stream.values(2) == [4, 9]


# Warnings


def test_a_bad_value_is_skipped_with_a_warning_and_the_state_is_kept(weir):
    weir.put("/pipelines/p", pipeline(S, {"map": "."}, SUM))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", 1)
    assert stream.values(1) == [1]
    weir.publish("s", "text")
    warning = stream.control("warning")
    assert (warning["code"], bool(warning["message"])) == ("expression", True)
    assert warning["pointer"].startswith("/operators/1")
    weir.publish("s", 2)
    assert stream.values(1) == [3]
    described = weir.get("/pipelines/p")
    assert (described["skipped"], described["lastError"]["code"]) == (1, "expression")


def test_warnings_are_limited_to_ten_a_second_and_the_rest_are_counted(weir):
    stream = run(weir, S, SUM)
    began = time.monotonic()
    weir.publish("s", *["text"] * 200, 1)
    warnings = []
    while (event := stream.poll()).name == "weir-warning":
        warnings.append(event.json)
    assert event.json == 1
    assert 1 <= len(warnings) <= 10 * (2 + int(time.monotonic() - began))
    time.sleep(1.1)
    weir.publish("s", "text", 1)
    while (event := stream.poll()).name == "weir-warning":
        warnings.append(event.json)
    assert sum(1 + warning.get("suppressed", 0) for warning in warnings) == 201


# Redefinition


def test_only_a_real_change_restarts_a_run(weir):
    weir.put("/pipelines/p", pipeline(S, SUM))
    stream = weir.subscribe(EVENTS)
    for total, extra in enumerate([{}, {}, {"description": "A running total"}], 1):
        weir.put("/pipelines/p", pipeline(S, SUM, **extra))
        weir.publish("s", 1)
        assert stream.values(1) == [total]
    weir.put("/pipelines/p", pipeline(S, DOUBLE, SUM))
    assert stream.control("reset")["reason"] == "redefined"
    weir.publish("s", 50)
    assert stream.values(1) == [100]


# /run and real time


def test_run_streams_a_definition_on_demand_without_storing_it(weir):
    stream = run(weir, {"sequence": [1, 2, 3]}, DOUBLE, query="?demand=2")
    assert stream.values(2) == [2, 4]
    stream.expect_silence()
    assert weir.get("/pipelines")["items"] == []
    weir.demand(stream, 1)
    assert (stream.values(1), stream.completion()) == ([6], "finished")


def test_run_checks_its_definition(weir):
    reply = weir.send("POST", "/run", pipeline(S, {"map": "1 +"}))
    assert reply.problem(400, "invalid_definition")["pointer"].startswith("/operators/0")


def test_timers_and_now_follow_the_real_clock(weir):
    began = time.time()
    stream = run(weir, {"timer": {"every": "100ms", "times": 3}}, {"map": "[., now]"})
    ticks = stream.values(3)
    ended = time.time()
    assert ([n for n, _ in ticks], stream.completion()) == ([0, 1, 2], "finished")
    assert ended - began > 0.29
    assert all(began < at < ended + 0.1 for _, at in ticks)


def test_debounce_waits_in_real_time(weir):
    stream = run(weir, S, {"debounce": "300ms"})
    began = time.monotonic()
    weir.publish("s", "H", "Hi", "Hi!")
    assert stream.values(1) == ["Hi!"]
    assert time.monotonic() - began > 0.29


# Back-pressure


@pytest.mark.parametrize("operator", [DOUBLE, SUM], ids=["stateless", "stateful"])
def test_no_demand_reaches_through_a_pipeline_to_the_producer(weir, operator):
    weir.put("/subjects/s", {"retain": {"values": 2}, "whenFull": "block"})
    weir.put("/pipelines/p", pipeline(S, operator))
    stream = weir.subscribe(f"{EVENTS}?demand=0")
    weir.publish("s", 1, 2)
    held = weir.connection().send("POST", "/subjects/s", b"3")
    held.expect_silence()
    weir.demand(stream, 3)
    held.reply().ok()
    assert stream.values(3) == ([2, 4, 6] if operator is DOUBLE else [1, 3, 6])

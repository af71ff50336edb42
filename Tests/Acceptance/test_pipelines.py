"""Pipelines over HTTP in real time. What each operator does is in the cases, on a virtual clock."""

import json
import subprocess
import time
from pathlib import Path

import pytest
from harness import binary, eventually, settled
from rigs import command

pytestmark = pytest.mark.conformance

TESTS = Path(__file__).resolve().parent.parent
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


def newest(weir, path):
    reply = weir.request("GET", f"{path}/value")
    return reply.json if reply.status == 200 else None


# Defining


def test_a_pipeline_is_defined_described_listed_and_deleted(weir):
    definitions = [pipeline(S), pipeline(S), pipeline(S, DOUBLE, description="Doubles")]
    assert [weir.put("/pipelines/p", body).status for body in definitions] == [201, 200, 200]
    stream = weir.subscribe(EVENTS)
    described = weir.get("/pipelines/p")
    assert (described["name"], described["definition"]) == ("p", definitions[-1])
    assert (described["subscribers"], described["skipped"]) == (1, 0)
    assert [item["name"] for item in weir.get("/pipelines")["items"]] == ["p"]
    assert weir.get("/definitions")["pipelines"] == {"p": definitions[-1]}
    assert weir.request("DELETE", "/pipelines/p").status == 204
    assert stream.completion() == "deleted"
    weir.request("GET", "/pipelines/p").problem(404, "not_found")


def test_each_invalid_definition_is_refused_with_its_pointer(weir):
    cases, faults = (
        json.loads((TESTS / "OperatorsTests/Cases/invalid/definitions.json").read_text()),
        [],
    )
    for case in cases:
        reply = weir.send("PUT", "/pipelines/p", case["definition"])
        pointer = reply.json.get("pointer") if reply.status == 400 else None
        if pointer is None or not f"{pointer}/".startswith(f"{case['pointer']}/"):
            faults.append(f"{case['name']}: expected {case['pointer']}, got {reply.body[:200]}")
            weir.request("DELETE", "/pipelines/p")
        else:
            reply.problem(400, "invalid_definition")
    assert cases
    assert not faults, "\n".join(faults)
    assert weir.get("/pipelines")["items"] == []


def test_a_misspelt_operator_gets_a_suggestion_and_leaves_the_pipeline_running(weir):
    weir.put("/pipelines/p", pipeline(S, DOUBLE))
    stream = weir.subscribe(EVENTS)
    reply = weir.send("PUT", "/pipelines/p", pipeline(S, DOUBLE, {"debonce": "1s"}))
    assert reply.problem(400, "invalid_definition")["pointer"].startswith("/operators/1")
    assert b"debounce" in reply.body
    weir.publish("s", 2)
    assert stream.values(1) == [4]


def test_a_pipeline_that_another_names_cannot_be_deleted_or_closed_into_a_cycle(weir):
    weir.put("/pipelines/inner", pipeline({"just": 1}))
    weir.put("/pipelines/p", pipeline({"pipeline": "inner"}, DOUBLE))
    weir.request("DELETE", "/pipelines/inner").problem(409, "in_use")
    cycle = pipeline({"pipeline": "p"})
    weir.send("PUT", "/pipelines/inner", cycle).problem(400, "invalid_definition")
    assert weir.subscribe(EVENTS).values(1) == [2]
    for name in ("p", "inner"):
        assert weir.request("DELETE", f"/pipelines/{name}").status == 204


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


# Cold, stateless and shared


def test_each_subscriber_of_a_cold_pipeline_has_its_own_state(weir):
    weir.put("/pipelines/p", pipeline(S, SUM))
    early = weir.subscribe(EVENTS)
    weir.publish("s", 1)
    late = weir.subscribe(EVENTS)
    weir.publish("s", 10)
    assert (early.values(2), late.values(1)) == ([1, 11], [10])


def test_a_cold_run_ends_with_its_connection_and_a_reconnect_starts_afresh(start):
    weir = start("--heartbeat", "1s")
    effects = weir.subscribe("/subjects/effects/events")
    weir.put("/pipelines/p", pipeline(S, SUM, {"handleEvents": "effects"}))
    first = weir.subscribe(EVENTS)
    weir.publish("s", 5)
    assert first.values(1) == [5]
    first.close()
    assert [e["event"] for e in effects.values(3)] == ["subscription", "value", "cancel"]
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
    kinds = [pipeline(S, SUM), pipeline(S, DOUBLE), pipeline(S, SUM, share=True)]
    for n, definition in enumerate(kinds):
        weir.put(f"/pipelines/p{n}", definition)
    assert [weir.open(f"/pipelines/p{n}/events?{query}").status for n in range(3)] == [
        400,
        200,
        200,
    ]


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


@pytest.mark.parametrize(("share", "first"), [(True, []), ({"replay": 2}, [3, 6])])
def test_subscribers_of_a_shared_pipeline_read_one_run(weir, share, first):
    weir.put("/pipelines/p", pipeline(S, SUM, {"assign": "out"}, share=share))
    early = weir.subscribe(EVENTS)
    weir.publish("s", 1, 2, 3)
    assert early.values(3) == [1, 3, 6]
    late = weir.subscribe(EVENTS)
    weir.publish("s", 4)
    assert (early.values(1), late.values(len(first) + 1)) == ([10], [*first, 10])
    assert (weir.get("/pipelines/p")["runs"], weir.get("/pipelines/p/value")) == (1, 10)
    for path in ("/pipelines/p/values", "/subjects/out/values"):
        assert [item["value"] for item in weir.get(path)["items"]] == [1, 3, 6, 10]


def test_a_shared_pipeline_has_a_run_for_each_set_of_parameters(weir):
    weir.put("/pipelines/p", pipeline(S, {"map": ". * $by"}, params={"by": 2}, share=True))
    streams = [weir.subscribe(EVENTS + query) for query in ("", "?param.by=2", "?param.by=3")]
    weir.publish("s", 5)
    assert [stream.next().json for stream in streams] == [10, 10, 15]
    assert weir.get("/pipelines/p")["runs"] == 2


def test_a_shared_run_goes_on_within_linger_and_resumes_like_a_subject(weir):
    weir.put("/pipelines/p", pipeline(S, SUM, share=True))
    first = weir.subscribe(EVENTS)
    weir.publish("s", 1)
    assert first.values(1) == [1]
    weir.request("DELETE", f"/subscriptions/{first.subscription}").ok()
    weir.publish("s", 2, 3)
    assert weir.subscribe(EVENTS, after=first.last_id).values(2) == [3, 6]


def test_an_auto_run_starts_with_a_subscriber_and_is_dropped_after_linger(start):
    weir = start("--linger", "200ms", "--heartbeat", "1s")
    weir.put("/pipelines/p", pipeline(S, SUM, share=True))
    assert weir.get("/pipelines/p")["runs"] == 0
    first = weir.subscribe(EVENTS)
    weir.publish("s", 5)
    assert first.values(1) == [5]
    first.close()
    eventually(lambda: weir.get("/pipelines/p")["runs"] == 0)
    second = weir.subscribe(EVENTS, after=first.last_id)
    second.control("reset")
    weir.publish("s", 1)
    assert second.values(1) == [1]


def test_a_slow_subscriber_of_a_shared_run_gets_a_gap_and_holds_nobody_up(weir):
    weir.put("/pipelines/p", pipeline(S, SUM, share=True))
    slow, fast = weir.subscribe(f"{EVENTS}?demand=0&buffer=1"), weir.subscribe(EVENTS)
    weir.publish("s", 1, 1, 1, 1)
    assert fast.values(4) == [1, 2, 3, 4]
    weir.demand(slow, 1)
    gap = slow.control("gap")
    assert (gap["missed"], gap["pipeline"], slow.values(1)) == (3, "p", [4])


def test_a_manual_run_takes_values_only_between_connect_and_disconnect(weir):
    weir.put("/pipelines/p", pipeline(S, {"assign": "out"}, share={"connect": "manual"}))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", "before")
    weir.request("POST", "/pipelines/p/connect").ok()
    weir.publish("s", "during")
    assert stream.values(1) == ["during"]
    weir.request("POST", "/pipelines/p/disconnect").ok()
    weir.publish("s", "after")
    assert settled(lambda: weir.get("/subjects/out/value"), 0.25) == "during"


@pytest.mark.parametrize("members", [{}, {"share": True}, {"share": {"connect": "always"}}])
def test_only_a_manual_pipeline_can_be_connected(weir, members):
    weir.put("/pipelines/p", pipeline(S, **members))
    for verb in ("connect", "disconnect"):
        weir.request("POST", f"/pipelines/p/{verb}").problem(409, "not_connectable")


def test_an_always_run_needs_no_subscriber_and_takes_only_default_parameters(weir):
    weir.put("/pipelines/p", pipeline(S, SUM, params={"n": 1}, share={"connect": "always"}))
    weir.publish("s", 1, 2, 3)
    eventually(lambda: newest(weir, "/pipelines/p") == 6)
    assert weir.subscribe(f"{EVENTS}?from=start").values(3) == [1, 3, 6]
    assert weir.open(f"{EVENTS}?param.n=2").status == 400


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


def test_a_try_operator_fails_the_stream(weir):
    stream = run(weir, {"sequence": [1, "text", 2]}, {"tryMap": ". + 1"})
    assert (stream.values(1), stream.completion()) == ([2], "expression")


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


@pytest.mark.parametrize("members", [{}, {"share": True}])
def test_only_a_real_change_restarts_a_run(weir, members):
    weir.put("/pipelines/p", pipeline(S, SUM, **members))
    stream = weir.subscribe(EVENTS)
    for total, extra in enumerate([{}, {}, {"description": "A running total"}], 1):
        weir.put("/pipelines/p", pipeline(S, SUM, **members, **extra))
        weir.publish("s", 1)
        assert stream.values(1) == [total]
    weir.put("/pipelines/p", pipeline(S, DOUBLE, SUM, **members))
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


def test_a_cold_run_does_no_more_work_than_was_demanded(weir):
    weir.put("/subjects/taken", {})
    stream = run(weir, {"sequence": list(range(100))}, {"assign": "taken"}, SUM, query="?demand=3")
    assert stream.values(3) == [0, 1, 3]
    assert settled(lambda: weir.get("/subjects/taken")["published"], 0.25) == 3


def test_a_socket_that_is_not_read_stops_its_pipeline(weir):
    weir.put("/subjects/taken", {})
    operators = [{"assign": "taken"}, {"map": '{n: ., pad: ("x" * 16384)}'}]
    stream = run(weir, {"sequence": list(range(1000))}, *operators, receive_buffer=32768)
    eventually(lambda: weir.get("/subjects/taken")["published"])
    assert settled(lambda: weir.get("/subjects/taken")["published"]) < 64
    assert (stream.account(range(1000)), stream.completion()) == ([], "finished")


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


def test_assign_waits_while_a_blocking_subject_is_full(weir):
    weir.put("/subjects/out", {"retain": {"values": 2}, "whenFull": "block"})
    reader = weir.subscribe("/subjects/out/events?demand=0")
    writer = run(weir, {"sequence": list(range(50))}, {"assign": "out"})
    assert writer.values(2) == [0, 1]
    writer.expect_silence()
    weir.demand(reader, "unlimited")
    assert reader.account(range(50)) == writer.account(range(2, 50)) == []


# Simulating and testing

TYPING = {
    "pipeline": pipeline({"subject": "keys"}, {"debounce": "1s"}),
    "script": [
        {"at": 0, "subject": "keys", "value": "H"},
        {"at": 100, "subject": "keys", "value": "Hi"},
        {"at": 50000, "subject": "keys", "finish": True},
    ],
}
TYPED = [{"at": 1100, "value": "Hi"}, {"at": 50000, "finish": True}]


def test_simulate_traces_each_stage(weir):
    reply = weir.send("POST", "/simulate", {**TYPING, "trace": True}).ok().json
    assert reply["events"] == TYPED
    source, debounce = reply["stages"]
    assert (source["pointer"], debounce["pointer"]) == ("/source", "/operators/0")
    assert [event["at"] for event in source["events"]] == [0, 100, 50000]
    assert debounce["events"] == TYPED


def test_simulate_sees_stored_pipelines_but_no_real_subject(weir):
    weir.put("/subjects/s", {"kind": "currentValue", "initial": 100})
    weir.put("/pipelines/p", pipeline(S, DOUBLE, {"assign": "out"}))
    request = {"pipeline": "p", "script": [{"at": 5, "subject": "s", "value": 1}]}
    reply = weir.send("POST", "/simulate", request).ok().json
    assert (reply["events"], reply["subjects"]) == ([{"at": 5, "value": 2}], {"out": [2]})
    assert weir.get("/subjects/s/value") == 100
    weir.request("GET", "/subjects/out").problem(404, "not_found")


def test_simulate_calls_nobody(start, remote):
    caller = start("--allow-outbound", remote.address)
    url = f"{remote.url}/"
    request = {
        "pipeline": pipeline({"http": {"url": url, "expect": "text"}}),
        "http": {url: [{"after": 7, "status": 200, "body": "canned"}]},
    }
    events = caller.send("POST", "/simulate", request).ok().json["events"]
    assert (events[0], remote.calls) == ({"at": 7, "value": "canned"}, [])


def test_a_simulation_with_too_many_events_is_a_413(weir):
    request = {"pipeline": pipeline({"timer": "1ms"}), "until": 200_000}
    weir.send("POST", "/simulate", request).problem(413, "too_large")


def weir_test(folder, *files, flags=()):
    for n, cases in enumerate(files):
        (folder / f"{n}.json").write_text(json.dumps(cases))
    command = [binary(), "test", *flags, *(f"{n}.json" for n in range(len(files)))]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=30, check=False
    )


RIGHT = {
    "name": "the right one",
    "pipeline": pipeline(
        {"record": {"values": [{"a": 1, "b": 2}], "fail": {"code": "boom", "n": 1}}},
        {"assign": "out"},
    ),
    "expect": [{"at": 0, "value": {"b": 2.0, "a": 1}}, {"at": 0, "fail": {"code": "boom"}}],
    "expectSubjects": {"out": [{"a": 1, "b": 2}]},
}
VALUE, FAILURE = RIGHT["expect"]
WRONG = {
    "value": {"expect": [{"at": 0, "value": {"a": 1, "b": 3}}, FAILURE]},
    "part of a value": {"expect": [{"at": 0, "value": {"a": 1}}, FAILURE]},
    "type": {"expect": [{"at": 0, "value": {"a": True, "b": 2}}, FAILURE]},
    "time": {"expect": [{**VALUE, "at": 1}, FAILURE]},
    "order": {"expect": [FAILURE, VALUE]},
    "too few": {"expect": [VALUE]},
    "too many": {"expect": [VALUE, FAILURE, FAILURE]},
    "ending": {"expect": [VALUE, {"at": 0, "finish": True}]},
    "error": {"expect": [VALUE, {"at": 0, "fail": {"code": "boom", "n": 2}}]},
    "subjects": {"expectSubjects": {"out": [1]}},
}


def test_weir_test_exits_0_when_every_case_holds(tmp_path):
    result = weir_test(tmp_path, [RIGHT], [{**TYPING, "name": "typing", "expect": TYPED}])
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("what", WRONG)
def test_weir_test_exits_1_and_names_a_case_that_expects_the_wrong(tmp_path, what):
    wrong = {**RIGHT, "name": "the wrong one", **WRONG[what]}
    result = weir_test(tmp_path, [RIGHT], [RIGHT, wrong, RIGHT], [RIGHT])
    assert result.returncode == 1
    assert "the wrong one" in result.stdout + result.stderr


def test_weir_test_finds_named_pipelines_only_with_load(tmp_path):
    (tmp_path / "app.json").write_text(json.dumps({"pipelines": {"p": RIGHT["pipeline"]}}))
    cases = [{**RIGHT, "pipeline": "p"}]
    assert weir_test(tmp_path, cases, flags=["--load", "app.json"]).returncode == 0
    assert weir_test(tmp_path, cases).returncode > 0


@pytest.mark.parametrize("flags", [[], ["missing.json"]], ids=["not a test file", "missing"])
def test_weir_test_does_not_pass_a_file_it_cannot_run(tmp_path, flags):
    result = weir_test(tmp_path, [RIGHT] if flags else "no cases", flags=flags)
    assert result.returncode > 0


def test_weir_test_reads_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "c.json").write_text(json.dumps([RIGHT], indent=2), "utf-16", newline="\r\n")
    assert command("test", str(tmp_path / "c.json")).stdout == "1 passed, 0 failed\n"


@pytest.mark.parametrize(
    ("text", "place"),
    [('[\n{"name": "a",}]', "Line 2, column"), ('[{"name": "a", "pipline": 1}]', "/0/pipline")],
)
def test_weir_test_says_where_a_file_is_wrong(tmp_path, text, place):
    (tmp_path / "c.json").write_text(text)
    result = command("test", str(tmp_path / "c.json"))
    assert (result.returncode, place in result.stderr) == (2, True), result.stderr


def test_definitions_are_what_weir_test_loads(weir, tmp_path):
    weir.put("/subjects/s", {"kind": "currentValue", "initial": 2})
    weir.put("/subjects/rooms.*", {"expire": None})
    weir.put("/pipelines/p", pipeline(S, DOUBLE))
    weir.publish("undefined", 1)
    saved = weir.get("/definitions")
    assert list(saved["subjects"]) == ["rooms.*", "s"]
    (tmp_path / "app.json").write_text(json.dumps(saved))
    cases = [{"name": "loaded", "pipeline": "p", "expect": [{"at": 0, "value": 4}]}]
    assert weir_test(tmp_path, cases, flags=["--load", "app.json"]).returncode == 0


def test_the_ids_of_a_shared_pipelines_values_page_and_resume(weir):
    weir.put("/pipelines/p", pipeline({"sequence": [1, 2, 3]}, share={"connect": "always"}))
    eventually(lambda: newest(weir, "/pipelines/p") == 3)
    after = weir.get("/pipelines/p/values?limit=1")["next"]
    assert [item["value"] for item in weir.get(f"/pipelines/p/values?after={after}")["items"]] == [
        2,
        3,
    ]
    assert weir.subscribe(EVENTS, after=after).values(2) == [2, 3]


def test_subscribers_outlast_a_named_pipeline_that_keeps_changing_its_sharing(start):
    weir = start("--threads", "4")
    weir.put("/pipelines/inner", pipeline(S))
    weir.put("/pipelines/p", pipeline({"pipeline": "inner"}))
    streams = [weir.subscribe(EVENTS) for _ in range(4)]
    for n in range(300):
        weir.put("/pipelines/inner", pipeline(S, share=n % 2 == 0))
    weir.publish("s", 1)
    for stream in streams:
        while (event := stream.poll()).name == "weir-reset":
            pass
        assert (event.name, event.data) == ("message", "1")

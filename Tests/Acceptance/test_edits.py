"""An edit does not erase the state of an `always` run, unless `onChange` asks for that."""

import json
import signal

import pytest
from always import (
    EVENTS,
    SAME,
    SUM,
    P,
    S,
    always,
    chain,
    expect_log,
    reaches,
)
from harness import eventually
from rigs import cases, stored

pytestmark = pytest.mark.conformance


def test_an_edit_keeps_the_state_the_log_and_the_subscribers(weir):
    source = {"subject": {"name": "s", "from": "start"}}
    weir.put(P, always(source, SAME, SUM))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", 1, 2, 3)
    assert stream.values(3) == [1, 3, 6]
    before = stream.last_id

    tens = {"scan": {"initial": 0, "next": "$acc + 10 * ."}}
    weir.put(P, always(source, {"filter": ". > 0"}, SAME, tens, {"window": {"count": 2}}))
    weir.publish("s", -5, 4, 1)
    assert stream.values(2) == [[46], [46, 56]]
    assert weir.subscribe(EVENTS, after=before).values(2) == [[46], [46, 56]]
    assert stored(weir, P) == [1, 3, 6, [46], [46, 56]]


@cases(("choice", "log"), {"rebuild": ("rebuild", [6, 14, 24, 36]), "discard": ("discard", [12])})
def test_rebuild_and_discard_begin_a_new_log_with_fresh_state(weir, choice, log):
    weir.put("/subjects/s", {"retain": {"values": 3}})
    weir.put(P, always(S, SUM))
    stream = weir.subscribe(EVENTS)
    for n in range(1, 6):
        weir.publish("s", n)
        stream.next()
    reaches(lambda: stored(weir, "/subjects/s"), [3, 4, 5])
    weir.put(P, always(S, {"map": ". * 2"}, SUM, onChange=choice))
    assert stream.control("reset")["reason"] == "redefined"
    weir.publish("s", 6)
    expect_log(weir, log)


def test_changing_only_on_change_does_nothing_to_the_run(weir):
    weir.put(P, always(S, SUM))
    stream = weir.subscribe(EVENTS)
    for total, choice in enumerate(["rebuild", "discard", "keep"], 1):
        weir.put(P, always(S, SUM, onChange=choice))
        weir.publish("s", 1)
        assert stream.values(1) == [total]
    reply = weir.send("PUT", P, always(S, SUM, onChange="forget"))
    assert reply.problem(400, "invalid_definition")["pointer"] == "/share/onChange"


@pytest.mark.parametrize("choice", ["keep", "rebuild", "discard"])
def test_a_put_that_changes_at_most_the_description_does_nothing_to_the_run(weir, choice):
    definition = always(S, SUM, onChange=choice)
    weir.put(P, definition)
    stream = weir.subscribe(EVENTS)
    for total, extra in enumerate([{}, {}, {"description": "A running total"}], 1):
        weir.put(P, definition | extra)
        weir.publish("s", 1)
        assert stream.values(1) == [total]


def test_waiting_values_stay_and_a_running_timer_keeps_its_deadline(weir):
    weir.put("/subjects/taken", {})
    weir.put(P, always(S, {"assign": "taken"}, {"delay": "2s"}))
    weir.publish("s", 1, 2, 3)
    expect_log(weir, [1, 2, 3], "/subjects/taken")
    weir.put(P, always(S, {"assign": "taken"}, {"delay": "1h"}))
    weir.publish("s", 4)
    expect_log(weir, [1, 2, 3])
    expect_log(weir, [1, 2, 3, 4], "/subjects/taken")


def test_a_call_in_flight_is_made_again_with_the_new_arguments(lasting, remote):
    def deliver(key):
        request = {"method": "POST", "headers": {"X-Key": key}, "body": {"$jq": "."}}
        http = {"http": {"url": f"{remote.url}/", "expect": "json", **request}}
        return always(S, {"flatMap": {"maxPublishers": 1, "publisher": http}})

    def answer(call):
        if call.headers["X-Key"] == "new":
            call.answer(200, call.body)
        else:
            call.rfile.read(1)  # silent until Weir hangs up

    remote.routes["/"] = answer
    weir = lasting("--allow-outbound", remote.address)
    weir.put(P, deliver("old"))
    weir.publish("s", 1, 2, 3)
    eventually(lambda: remote.calls)
    weir.put(P, deliver("new"))
    expect_log(weir, [1, 2, 3])


def grouped(key):
    return {"groupBy": {"key": key, "operators": [SUM]}}


@cases(
    ("holder", "edited"),
    {
        "it is removed": (SUM, always(S)),
        "its initial changes": (SUM, always(S, {"scan": {"initial": 1, "next": "$acc + ."}})),
        "its key changes": (grouped(". % 2"), always(S, grouped(". % 3"))),
        "the pipeline stops being always": (SUM, chain(S, SUM) | {"share": True}),
    },
)
def test_an_edit_that_would_lose_an_operators_state_is_refused(weir, holder, edited):
    weir.put(P, always(S, SAME, holder))
    stream, before = weir.subscribe(EVENTS), weir.get(P)["definition"]
    weir.publish("s", 2)
    assert stream.values(1) == [2]
    problem = weir.send("PUT", P, edited).problem(409, "has_state")
    assert f"{problem['pointer']}/".startswith("/operators/1/")
    assert "rebuild" in problem["detail"] and "discard" in problem["detail"]
    assert weir.get(P)["definition"] == before
    weir.publish("s", 4)
    assert stream.values(1) == [6]


X, Y = {"subject": "x"}, {"subject": "y"}


@cases(
    ("before", "after"),
    {
        "another subject": ({"flatMap": X}, {"flatMap": Y}),
        "the latest": ({"switchToLatest": X}, {"switchToLatest": Y}),
        "merged in": ({"flatMap": chain(X, SAME)}, {"flatMap": chain(X, SAME, {"merge": [Y]})}),
        "in a group": (
            {"groupBy": {"key": ".", "operators": [{"flatMap": X}]}},
            {"groupBy": {"key": ".", "operators": [{"flatMap": X}, {"merge": [Y]}]}},
        ),
    },
)
def test_an_inner_source_that_an_edit_adds_begins_at_the_edit(weir, before, after):
    weir.put(P, always(S, before))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", 1)
    weir.publish("y", "old")
    weir.publish("x", "x")
    assert stream.values(1) == ["x"]
    weir.put(P, always(S, after))
    weir.publish("y", "new")
    assert stream.values(1) == ["new"]


def test_an_operator_can_be_removed_once_it_holds_nothing(weir):
    weir.put(P, always(S, SUM, {"collect": 2}))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", 1, 2)
    assert stream.values(1) == [[1, 3]]
    weir.put(P, always(S, SUM))
    weir.publish("s", 3)
    assert stream.values(1) == [6]


def test_an_edit_through_a_named_pipeline_follows_the_same_rules(weir):
    weir.put("/pipelines/part", chain(S, SUM))
    weir.put(P, always({"pipeline": "part"}, SUM))
    stream = weir.subscribe(EVENTS)
    weir.publish("s", 1, 2)
    assert stream.values(2) == [1, 4]
    weir.put("/pipelines/part", chain(S, {"map": ". * 10"}, SUM))
    weir.publish("s", 3)
    assert stream.values(1) == [4 + 33]
    weir.send("PUT", "/pipelines/part", chain(S)).problem(409, "has_state")
    weir.publish("s", 4)
    assert stream.values(1) == [37 + 73]


def test_load_keeps_state_on_sighup_and_at_the_start(lasting, tmp_path):
    path = tmp_path / "definitions.json"

    def write(factor):
        definition = always(S, {"map": f". * {factor}"}, SUM)
        path.write_text(json.dumps({"pipelines": {"p": definition}}))
        return definition["operators"]

    write(1)
    weir = lasting("--load", str(path))
    weir.publish("s", 1)
    expect_log(weir, [1])
    operators = write(10)
    weir.process.send_signal(signal.SIGHUP)
    eventually(lambda: weir.get(P)["definition"]["operators"] == operators)
    weir.publish("s", 1)
    expect_log(weir, [1, 11])

    weir.stop()
    write(100)
    weir = lasting("--load", str(path))
    weir.publish("s", 1)
    expect_log(weir, [1, 11, 111])

"""Operators that publish, in front of a subject that is full."""

import json

from harness import settled


def run(weir, source, *operators):
    body = json.dumps({"source": source, "operators": list(operators)}).encode()
    return weir.subscribe("/run", body=body, headers={"Content-Type": "application/json"})


def blocked_reader(weir):
    weir.put("/subjects/out", {"retain": {"values": 2}, "whenFull": "block"})
    return weir.subscribe("/subjects/out/events?demand=0")


def test_a_cancelled_assign_gives_up_its_place(weir):
    reader = blocked_reader(weir)
    writer = run(weir, {"sequence": [0, 1, 2]}, {"assign": "out"})
    assert writer.values(2) == [0, 1]
    writer.expect_silence()
    weir.request("DELETE", f"/subscriptions/{writer.subscription}").ok()
    weir.demand(reader, "unlimited")
    assert reader.values(2) == [0, 1]
    reader.expect_silence()


def test_handle_events_waits_for_a_full_subject_and_loses_nothing(weir):
    reader = blocked_reader(weir)
    writer = run(weir, {"sequence": list(range(1000))}, {"assign": "seen"}, {"handleEvents": "out"})
    assert writer.values(1) == [0]
    assert settled(lambda: weir.get("/subjects/seen/value")) < 300
    weir.demand(reader, "unlimited")
    values = [{"event": "value", "data": n} for n in range(1000)]
    assert reader.values(1002) == [{"event": "subscription"}, *values, {"event": "finish"}]
    assert (writer.values(999), writer.completion()) == (list(range(1, 1000)), "finished")

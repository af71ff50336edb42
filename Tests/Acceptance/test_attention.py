"""What an operator is told: `/attention`, a run's calls in flight, and why a group is failing."""

import threading

import pytest
from always import FEW, GATE, SAME, P, S, always, gate
from harness import eventually
from rigs import KIB, noise

pytestmark = [pytest.mark.conformance, pytest.mark.patient]


def listed(weir, kind):
    return weir.get("/attention")[kind]["items"]


def test_stalled_runs_are_named_with_their_errors_up_to_twenty(weir):
    assert [part["total"] for part in weir.get("/attention").values()] == [0, 0, 0, 0]
    for number in range(21):
        weir.put(f"/pipelines/p{number:02}", always(S, SAME))
    weir.put("/pipelines/well", always({"subject": "other"}, SAME))
    weir.send("POST", "/subjects/s/fail", {"code": "broken"}).ok()
    eventually(lambda: weir.get("/attention")["stalled"]["total"] == 21)
    assert [(item["pipeline"], item["error"]["code"]) for item in listed(weir, "stalled")] == [
        (f"p{number:02}", "broken") for number in range(20)
    ]


def test_readers_that_hold_values_are_named_until_they_catch_up(weir):
    gate(weir, False)
    for subject in ("s", "jobs"):
        weir.put(f"/subjects/{subject}", FEW)
    weir.put(P, always(S, GATE))
    weir.put("/groups/g", {"subject": "jobs"})
    weir.publish("jobs", *range(5))
    assert listed(weir, "holding") == []

    weir.publish("jobs", *range(20))
    weir.publish("s", *[noise(KIB)] * 20)
    eventually(lambda: len(listed(weir, "holding")) == 2)
    run, group = listed(weir, "holding")
    assert (run["pipeline"], group["group"]) == ("p", "g")
    assert run["bytes"] > 10 * KIB > group["bytes"] > 0

    gate(weir, True)
    weir.request("DELETE", "/groups/g").ok()
    eventually(lambda: listed(weir, "holding") == [])


def test_a_reader_that_makes_a_publish_wait_is_named(start):
    weir = start("--max-memory", "1MiB")
    weir.put("/groups/g", {"subject": "s"})
    value = f'"{noise(100 * KIB)}"'.encode()
    eventually(lambda: weir.request("POST", "/subjects/s?wait=1ms", value).status == 429)
    weir.connection().send("POST", "/subjects/s", value[: 30 * KIB] + b'" ' + value)
    eventually(lambda: [(i["group"], i["blocked"]) for i in listed(weir, "holding")] == [("g", 1)])


def test_a_group_says_why_it_is_failing_and_then_that_it_has_dead_values(weir):
    def fail_once():
        (delivery,) = weir.request("POST", "/groups/g/take?wait=5s").json["items"]
        weir.send("POST", "/groups/g/nack?delay=0s&reason=full", delivery["id"]).ok()
        return weir.get("/groups/g?detail=true")["lastFailure"]

    error = {"code": "rejected", "message": "full"}
    weir.put("/groups/g", {"subject": "s", "attempts": 4})
    weir.publish("s", 1)
    assert [fail_once(), fail_once()] == [{"attempt": n, "error": error} for n in (1, 2)]
    assert listed(weir, "failing") == []
    fail_once()
    assert listed(weir, "failing") == [{"group": "g", "attempt": 3, "error": error}]
    assert fail_once() is None
    assert (listed(weir, "failing"), listed(weir, "dead")) == ([], [{"group": "g", "dead": 1}])


def test_calls_are_counted_until_they_end_or_are_cancelled(on_store, remote):
    weir = on_store("--allow-outbound", remote.address)
    answer = threading.Event()
    remote.routes["/slow"] = lambda call: answer.wait(20) and call.answer(200, b"1")
    definition = always(S, {"flatMap": {"http": f"{remote.url}/slow"}})
    weir.put(P, definition)
    weir.publish("s", 1, 2)
    eventually(lambda: weir.get(P)["calls"] == 2 and weir.get(P)["longestCall"] > 0)
    weir.request("POST", f"{P}/restart?from=now").ok()
    weir.publish("s", 3)
    eventually(lambda: len(remote.calls) == 3)
    assert weir.get(P)["calls"] == 1
    answer.set()
    eventually(lambda: (weir.get(P)["calls"], weir.get(P)["longestCall"]) == (0, None))


def test_another_node_tells_of_a_failing_group_and_knows_no_calls(node):
    first = node()
    first.put("/groups/g", {"subject": "s"})
    first.put(P, always(S, SAME))
    second = node()
    first.publish("s", 1)
    (delivery,) = first.request("POST", "/groups/g/take?wait=5s").json["items"]
    first.send("POST", "/groups/g/nack?delay=1h&reason=full", delivery["id"]).ok()
    for weir in (first, second):
        assert weir.get("/groups/g?detail=true")["lastFailure"]["error"]["message"] == "full"
    eventually(lambda: {first.get(P).get("calls", 1), second.get(P).get("calls", 1)} == {0, None})


def test_only_the_admin_is_told(start):
    start("--token", "a-long-admin-token").request("GET", "/attention").problem(401, "unauthorized")

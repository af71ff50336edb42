"""Groups: values are shared among workers, and delivered until they are acknowledged or dead."""

import json
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from always import metric
from groups import AT_ONCE, NEVER, G, Group, ids, tries, values
from harness import Weir, eventually, settled
from rigs import ADMIN, bearer, cases, command, exists, noise, stored
from tokens import SECRET, token

pytestmark = pytest.mark.conformance

S, P = "/subjects/s", "/pipelines/p"
BRIEF = {"ackWithin": "300ms"}
ALWAYS = {"source": {"subject": "s"}, "share": {"connect": "always"}}


@pytest.fixture
def group(weir):
    """Defines the group `g` over the subject `s`, and then publishes the values."""

    def define(*published, **settings):
        defined = Group(weir).define(**settings)
        if published:
            weir.publish("s", *published)
        return defined

    return define


# The definition


def test_a_group_is_defined_described_listed_and_deleted(weir):
    assert [weir.put(G, {"subject": "s"}).status for _ in range(2)] == [201, 200]
    weir.put("/groups/h", {"subject": "s"})
    expected = {"name": "g", "subject": "s", "attempts": 10, "maxPending": 10000}
    expected |= dict.fromkeys(["waiting", "pending", "acked", "dead", "workers"], 0)
    assert expected.items() <= weir.get(G).items()
    assert [each["name"] for each in weir.get("/groups")["items"]] == ["g", "h"]
    assert [each["name"] for each in weir.get("/groups?match=h")["items"]] == ["h"]
    assert weir.request("DELETE", G).status == 204
    weir.request("GET", G).problem(404, "not_found")
    weir.request("POST", f"{G}/take").problem(404, "not_found")


@cases(
    "definition",
    {
        "no source": {},
        "two sources": {"subject": "s", "pipeline": "p"},
        "a missing pipeline": {"pipeline": "missing"},
        "a cold pipeline": {"pipeline": "cold"},
        "an unknown member": {"subject": "s", "ackWait": "1s"},
        "a duration with no unit": {"subject": "s", "ackWithin": 30},
        "attempts that are no number": {"subject": "s", "attempts": "many"},
        "a key that is not jq": {"subject": "s", "key": ".["},
    },
)
def test_a_bad_definition_is_refused(weir, definition):
    weir.put(P, ALWAYS)
    weir.put("/pipelines/cold", {"source": {"subject": "s"}})
    weir.send("PUT", G, definition).problem(400, "invalid_definition")
    assert not exists(weir, G)


@cases(
    ("origin", "expected"),
    {
        "the start by default": ({}, [1, 2, 3, 4]),
        "now": ({"from": "now"}, [4]),
        "the last two": ({"from": "-2"}, [2, 3, 4]),
    },
)
def test_a_new_group_begins_where_from_says(weir, group, origin, expected):
    weir.publish("s", 1, 2, 3)
    g = group(4, **origin)
    assert values(g.take(len(expected))) == expected
    g.expect_nothing()


def test_a_current_value_subject_gives_every_value(weir, group):
    weir.put(S, {"kind": "currentValue"})
    assert values(group(1, 2, 3).take(3)) == [1, 2, 3]


def test_a_pattern_gives_its_subjects_in_the_order_of_publishing(weir, group):
    weir.publish("jobs.b", 0)
    g = group(subject="jobs.*")
    for n, name in enumerate(["jobs.a", "other", "jobs.b", "jobs.c"], 1):
        weir.publish(name, n)
    taken = g.take(4)
    found = [(each["subject"], each["value"]) for each in taken]
    assert found == [("jobs.b", 0), ("jobs.a", 1), ("jobs.b", 3), ("jobs.c", 4)]
    assert len(set(ids(taken))) == 4


def test_a_group_reads_an_always_pipeline_and_keeps_it_from_being_deleted(weir, group):
    weir.put(P, {**ALWAYS, "operators": [{"map": ". * 2"}]})
    taken = group(1, 2, pipeline="p").take(2)
    assert [(each["pipeline"], each["value"]) for each in taken] == [("p", 2), ("p", 4)]
    weir.request("DELETE", P).problem(409, "in_use")
    weir.request("DELETE", G).ok()
    weir.request("DELETE", P).ok()


def test_new_settings_keep_the_progress(weir, group):
    g = group(1, 2, 3)
    one, two = g.take(2)
    g.post("ack", [one])
    g.define(attempts=1, **{"from": "now"})
    assert weir.get(G)["attempts"] == 1
    assert g.post("ack", [one, two]) == 1
    assert tries(g.take()) == [(3, 1)]


@cases(
    "definition",
    {
        "subject": {"subject": "t"},
        "pipeline": {"pipeline": "p"},
        "key": {"subject": "s", "key": "."},
    },
)
def test_another_source_or_key_is_refused(weir, group, definition):
    weir.put(P, ALWAYS)
    g = group(1, 2)
    g.take()
    weir.send("PUT", G, definition).problem(409, "has_state")
    assert values(g.take()) == [2]


def test_groups_are_loaded_and_exported(start, tmp_path):
    file = tmp_path / "definitions.json"
    file.write_text(json.dumps({"groups": {"g": {"subject": "s"}}}))
    weir = start("--load", str(file))
    weir.publish("s", 1, 2)
    assert Group(weir).post("ack", Group(weir).take()) == 1
    file.write_text(json.dumps({"groups": {"g": {"subject": "s"}, "h": {"subject": "s"}}}))
    weir.process.send_signal(signal.SIGHUP)
    eventually(lambda: exists(weir, "/groups/h"))
    assert values(Group(weir).take()) == [2]

    exported = weir.get("/definitions")
    assert exported["groups"].keys() == {"g", "h"}
    file.write_text(json.dumps(exported))
    assert start("--load", str(file)).get("/definitions") == exported


def test_the_number_of_groups_is_limited(start):
    weir = start("--max-groups", "1")
    Group(weir).define()
    weir.send("PUT", "/groups/h", {"subject": "s"}).problem(429, "limit")
    Group(weir).define(attempts=3)


# Taking and settling


def test_a_delivery_has_the_value_as_it_was_sent(weir, group):
    g, exact = group(), b'{"z":1.10,"a":12345678901234567890123}'
    weir.request("POST", S, exact).ok()
    reply = weir.request("POST", f"{G}/take?wait=10s").ok()
    [delivery] = reply.json["items"]
    assert exact in reply.body
    assert (delivery["attempt"], delivery["subject"]) == (1, "s")
    assert delivery["time"] == pytest.approx(time.time(), abs=60)
    assert weir.request("POST", f"{G}/ack", json.dumps(delivery["id"]).encode()).json["count"] == 1
    g.expect_counts(acked=1)


def test_a_deliverys_time_is_written_as_in_its_log(weir, group):
    g = group()
    for n in range(60):
        weir.publish("s", n)
    replies = weir.request("GET", f"{S}/values"), weir.request("POST", f"{g.path}/take?limit=60")
    logged, delivered = (re.findall(rb'"time":([\d.]+)', reply.body) for reply in replies)
    assert delivered == logged and len(logged) == 60


def test_take_gives_one_value_unless_asked_for_more(weir, group):
    group(1, 2, 3).expect_counts(waiting=3)
    assert values(weir.request("POST", f"{G}/take?wait=10s").ok().json["items"]) == [1]


def test_take_is_empty_after_its_wait(weir, group):
    g = group()
    assert weir.request("POST", f"{G}/take").ok().json["items"] == []
    began = time.monotonic()
    g.expect_nothing("500ms")
    assert time.monotonic() - began > 0.45


def test_a_waiting_take_is_answered_by_the_first_value(weir, group):
    group()
    waiting = weir.connection().send("POST", f"{G}/take?limit=100&wait=20s")
    waiting.expect_silence()
    weir.publish("s", 1)
    assert values(waiting.reply().ok().json["items"]) == [1]


@pytest.mark.parametrize("route", ["take?limit=x", "take?wait=5", "seek?from=x", "nack?delay=x"])
def test_a_bad_query_value_is_refused(weir, group, route):
    [delivery] = group(1).take()
    weir.send("POST", f"{G}/{route}", delivery["id"]).problem(400, "invalid_parameter")


def test_take_never_gives_more_than_a_thousand(weir, group):
    group(*range(1200))
    reply = weir.request("POST", f"{G}/take?limit=1001&wait=10s")
    assert reply.status == 400 or len(reply.ok().json["items"]) <= 1000


def test_each_group_and_each_subscriber_gets_every_value(weir, group):
    stream, other = weir.subscribe(f"{S}/events"), Group(weir, "h").define()
    g = group(1, 2)
    g.post("ack", g.take(2))
    assert values(other.take(2)) == stream.values(2) == stored(weir, S) == [1, 2]


def test_the_counts_follow_the_values(group):
    g = group(*range(10), attempts=1)
    taken = g.take(6)
    g.post("ack", taken[:2])
    g.post("nack", taken[2:3])
    g.expect_counts(waiting=4, pending=3, acked=2, dead=1)


def test_an_ack_counts_what_was_not_settled_before(group):
    g = group(1, 2, 3)
    one, two, three = g.take(3)
    assert g.post("ack", [two]) == 1
    assert g.post("ack", [one, two, three, three]) == 2
    assert [g.post(route, [one]) for route in ("ack", "nack", "extend")] == [0, 0, 0]
    g.expect_nothing()


@pytest.mark.parametrize("route", ["ack", "nack", "extend"])
@pytest.mark.parametrize("bad", ["nonsense", "", 7, None])
def test_a_request_with_something_that_is_no_id_settles_nothing(weir, group, route, bad):
    g = group(1, attempts=1)
    [delivery] = g.take()
    assert weir.send("POST", f"{G}/{route}", [delivery["id"], bad]).status == 400
    g.expect_counts(pending=1, acked=0, dead=0)


@pytest.mark.parametrize(
    "shape", ["", '["ID",]', '{"ID":1}', '[["ID"]]', '"ID0"', '["ID",12]', '"UPPER"', "{}"]
)
def test_a_body_of_another_shape_settles_nothing(weir, group, shape):
    g = group(1)
    [name] = ids(g.take())
    body = shape.replace("UPPER", name.upper()).replace("ID", name).encode()
    assert weir.request("POST", f"{G}/ack", body).status == 400
    spaced = f'\ufeff[\r\n  "{name}"\r\n]\r\n'.encode()
    assert [weir.request("POST", f"{G}/ack", each).json["count"] for each in (b"[]", spaced)] == [
        0,
        1,
    ]


def test_the_id_of_a_group_on_another_subject_is_refused(weir, group):
    g, other = group(1), Group(weir, "h").define(subject="t")
    weir.publish("t", 1)
    mine, foreign = g.take(), other.take()
    assert weir.send("POST", f"{G}/ack", ids(foreign)).status == 400
    assert g.post("ack", mine) == 1


def test_a_body_holds_up_to_ten_thousand_ids(weir, group):
    g = group(*range(10001), maxPending=20000)
    taken = g.take(10001)
    assert weir.send("POST", f"{G}/ack", ids(taken)).status in (400, 413)
    assert g.post("ack", taken[:10000]) == 10000


def test_a_lapsed_value_comes_again_with_the_same_id_and_no_backoff(group):
    g = group(1, backoff=NEVER, **BRIEF)
    began = time.monotonic()
    first, second = g.take() + g.take()
    assert time.monotonic() - began > 0.28
    assert second == {**first, "attempt": 2}


def test_a_late_ack_still_settles(group):
    g = group(1, **BRIEF)
    taken = g.take()
    time.sleep(0.6)
    assert g.post("ack", taken) == 1
    g.expect_nothing("600ms")


def test_a_value_that_is_due_again_goes_before_newer_ones(group):
    g = group(1, 2, 3, backoff=AT_ONCE)
    g.post("nack", g.take())
    time.sleep(0.5)
    assert tries(g.take(3)) == [(1, 2), (2, 1), (3, 1)]


def test_a_value_in_its_backoff_holds_no_other_back_and_is_not_out(group):
    g = group(1, 2, backoff=NEVER)
    first = g.take()
    assert [g.post("nack", first), g.post("nack?delay=1ms", first)] == [1, 0]
    assert values(g.take()) == [2]
    g.expect_nothing()
    g.expect_counts(pending=2)


@cases(
    ("settings", "route", "waits"),
    {
        "a second by default": ({}, "nack", [1]),
        "growing": ({"backoff": {"delay": "100ms", "factor": 3}}, "nack", [0.1, 0.3, 0.9]),
        "up to its greatest": (
            {"backoff": {"delay": "100ms", "factor": 1000, "maxDelay": "300ms"}},
            "nack",
            [0.1, 0.3, 0.3],
        ),
        "or as delay says": ({"backoff": NEVER}, "nack?delay=400ms", [0.4]),
    },
)
def test_a_nack_is_followed_by_a_wait(group, settings, route, waits):
    g = group(1, **settings)
    taken = g.take()
    for attempt, wait in enumerate(waits, 2):
        began = time.monotonic()
        assert g.post(route, taken) == 1
        taken = g.take()
        assert time.monotonic() - began > wait - 0.02
        assert tries(taken) == [(1, attempt)]


def test_extend_starts_the_time_again(group):
    g = group(1, ackWithin="2s")
    taken = g.take()
    time.sleep(0.5)
    began = time.monotonic()
    assert g.post("extend", taken) == 1
    assert tries(g.take()) == [(1, 2)]
    assert time.monotonic() - began > 1.95


def test_max_pending_counts_what_is_out_and_what_is_to_be_tried_again(group):
    g = group(1, 2, 3, 4, maxPending=2, backoff=NEVER)
    one, two = g.take(2)
    g.post("nack", [one])
    g.expect_nothing()
    g.post("ack", [two])
    assert values(g.take()) == [3]
    g.expect_nothing()


def test_concurrent_workers_get_each_value_once(group):
    g = group(*range(300))

    def work(_):
        done = []
        while taken := g.poll(7, "1s"):
            assert g.post("ack", taken) == len(taken)
            done += values(taken)
        return done

    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(work, range(4)))
    assert all(share == sorted(share) for share in shares)
    assert sorted(n for share in shares for n in share) == list(range(300))


# Streams


@cases(("query", "room"), {"one by default": ("", 1), "three": ("prefetch=3", 3)})
def test_a_stream_has_at_most_prefetch_values_out(group, query, room):
    g = group(*range(10), backoff=NEVER)
    stream = g.join(query)
    out = stream.values(room)
    assert values(out) == list(range(room))
    for n, route in enumerate(["ack", "nack"]):
        stream.expect_silence()
        g.post(route, [out.pop()])
        out += stream.values(1)
        assert out[-1]["value"] == room + n


def test_a_lapse_makes_room_on_a_stream(group):
    assert tries(group(1, 2, **BRIEF).join().values(2)) == [(1, 1), (1, 2)]


def test_a_stream_without_demand_is_given_nothing(weir, group):
    g = group(1, 2, 3)
    stream = g.join("prefetch=10&demand=0")
    stream.expect_silence()
    assert tries(g.take()) == [(1, 1)]
    weir.demand(stream, 1)
    assert tries(stream.values(1)) == [(2, 1)]
    stream.expect_silence()


def test_a_stream_with_a_limit_takes_no_more_than_that(group):
    g = group(1, 2, 3)
    stream = g.join("prefetch=10&limit=2")
    assert (values(stream.values(2)), stream.completion()) == ([1, 2], "finished")
    assert tries(g.take()) == [(3, 1)]


def test_a_stream_can_be_ndjson(weir, group):
    g = group(1)
    delivery = json.loads(weir.open(f"{G}/events?format=ndjson").line())
    assert (tries([delivery]), g.post("ack", [delivery])) == ([(1, 1)], 1)


def test_workers_with_room_take_turns(weir, group):
    g = group()
    streams = [g.join("prefetch=100") for _ in range(3)]
    g.expect_counts(workers=3)
    for n in range(9):
        weir.publish("s", n)
    shares = sorted(values(stream.values(3)) for stream in streams)
    assert shares == [[0, 3, 6], [1, 4, 7], [2, 5, 8]]


def test_closing_a_stream_does_not_shorten_the_time(group):
    g = group(1)
    stream = g.join()
    out = stream.values(1)
    stream.close()
    g.expect_counts(workers=0)
    g.expect_nothing()
    assert g.post("ack", out) == 1


def test_last_event_id_is_ignored(weir, group):
    weir.publish("s", 1)
    last = weir.publish("s", 2)["id"]
    group()
    for value, after in enumerate([last, "nonsense"], 1):
        assert values(weir.subscribe(f"{G}/events", after).values(1)) == [value]


@cases(("route", "ending"), {"finished": ("finish", "finished"), "failed": ("fail", "broken")})
def test_streams_complete_once_every_value_is_settled(weir, group, route, ending):
    g = group(1)
    weir.send("POST", f"{S}/{route}", {"code": "broken"}).ok()
    busy = g.join()
    out = busy.values(1)
    idle = g.join()
    idle.expect_silence()
    g.post("ack", out)
    assert [stream.completion() for stream in (busy, idle, g.join())] == [ending] * 3


def test_deleting_a_group_fails_its_streams_and_forgets_its_progress(weir, group):
    g = group(1)
    g.post("ack", g.take())
    stream = g.join()
    weir.request("DELETE", G).ok()
    assert stream.completion() == "deleted"
    assert tries(group().take()) == [(1, 1)]


# Keys


def test_values_with_equal_keys_go_one_at_a_time_and_in_order(group):
    g = group("a1", "a2", "b1", "a3", "b2", key=".[:1]")
    a1, b1 = g.take(2)
    assert values([a1, b1]) == ["a1", "b1"]
    g.expect_nothing()
    g.expect_counts(waiting=3, pending=2)
    for done, following in ((b1, "b2"), (a1, "a2")):
        g.post("ack", [done])
        assert values(g.poll(10)) == [following]


def test_keys_are_equal_as_in_jq(weir, group):
    g = group(key=".")
    weir.request("POST", S, b'{"a":1,"b":2} {"b":2,"a":1.0} 1 "1" null null').ok()
    assert values(g.take(4)) == [{"a": 1, "b": 2}, 1, "1", None]
    g.expect_nothing()


def test_a_key_stays_held_through_a_backoff_and_is_freed_by_death(group):
    g = group("a1", "a2", key=".[:1]", attempts=2, backoff={"delay": "300ms"})
    for attempt in (1, 2):
        taken = g.poll(10)
        assert tries(taken) == [("a1", attempt)]
        g.post("nack", taken)
    assert tries(g.poll(10)) == [("a2", 1)]


def test_a_key_stays_held_through_a_lapse(group):
    g = group("a1", "a2", key=".[:1]", **BRIEF)
    assert tries(g.poll(10) + g.poll(10)) == [("a1", 1), ("a1", 2)]


def test_a_value_whose_key_fails_is_dead_at_once(group):
    g = group(5, {"k": 1}, key=".k")
    assert values(g.take()) == [{"k": 1}]
    [dead] = g.dead(1)
    assert (dead["value"], dead["error"]["code"]) == (5, "expression")


def test_values_that_wait_for_their_key_count_toward_max_pending(group):
    g = group("a1", "a2", "a3", "b1", key=".[:1]", maxPending=3)
    first = g.take()
    g.expect_nothing()
    g.post("ack", first)
    assert values(g.take(2)) == ["a2", "b1"]


# Dead values, and seeking


def test_a_value_that_lapses_on_its_last_attempt_is_dead(group):
    g = group(1, attempts=2, **BRIEF)
    _, last = g.take() + g.take()
    [dead] = g.dead(1)
    assert last.items() <= dead.items()
    assert dead["error"]["code"] == "lapsed"
    g.expect_nothing()


def test_a_value_is_dead_after_ten_attempts_with_the_last_reason(group):
    g = group(1, backoff=AT_ONCE)
    for attempt in range(1, 11):
        g.post(f"nack?reason=no%20luck%20{attempt}", g.take())
    [dead] = g.dead(1)
    assert (dead["error"]["code"], dead["error"]["message"]) == ("rejected", "no luck 10")


def test_attempts_can_be_unlimited(group):
    g = group(1, attempts="unlimited", backoff=AT_ONCE)
    for _ in range(15):
        g.post("nack", g.take())
    assert tries(g.take()) == [(1, 16)]


def test_dead_values_are_retried_afresh_or_dropped(group):
    g = group(1, 2, 3, 4, attempts=1)
    taken = g.take(4)
    g.post("nack", taken)
    g.dead(4)
    assert (g.post("dead/retry", taken[:1]), g.post("dead/drop", taken[1:2])) == (1, 1)
    assert g.take() == taken[:1]
    assert sorted(values(g.dead(2))) == [3, 4]
    refusal = g.weir.request("POST", f"{G}/dead/retry").problem(400, "bad_request")
    assert '"all"' in refusal["detail"]
    assert g.post("dead/retry", "all") == 2
    again = g.take(2)
    assert sorted(tries(again)) == [(3, 1), (4, 1)]
    g.post("nack", again)
    g.dead(2)
    assert g.post("dead/drop", "all") == 2
    g.expect_counts(dead=0, pending=1)
    g.expect_nothing()


def test_a_seek_forgets_what_is_pending_and_acknowledged(weir, group):
    g = group(1, 2, 3)
    g.post("ack", g.take(2)[:1])
    weir.request("POST", f"{G}/seek?from=start").ok()
    assert tries(g.take(3)) == [(1, 1), (2, 1), (3, 1)]
    weir.request("POST", f"{G}/seek?from=now").ok()
    g.expect_counts(waiting=0, pending=0)
    after = weir.publish("s", 4)["id"]
    weir.publish("s", 5)
    assert values(g.take()) == [4]
    weir.request("POST", f"{G}/seek?from={after}").ok()
    assert values(g.poll(10)) == [5]


# Retention


def test_retention_spares_what_the_group_has_not_settled(weir, group):
    weir.put(S, {"retain": {"values": 5}})
    g = group(*range(4), backoff=AT_ONCE)
    first = g.take()
    for n in range(4, 100, 4):
        weir.publish("s", *range(n, n + 4))
    rest = g.take(99)
    assert values(rest) == list(range(1, 100))
    g.post("ack", rest)
    g.post("nack", first)
    assert tries(g.take()) == [(0, 2)]


@pytest.mark.parametrize("release", ["ack", "delete"])
def test_retention_applies_again_once_the_values_are_released(weir, group, release):
    weir.put(S, {"retain": {"values": 5}})
    g = group()
    for n in range(20):
        weir.publish("s", n)
    assert weir.get(S)["retained"] == 20
    if release == "ack":
        g.post("ack", g.take(20))
    else:
        weir.request("DELETE", G).ok()
    weir.publish("s", 20)
    eventually(lambda: weir.get(S)["retained"] == 5)


def test_a_dead_value_outlasts_retention(weir, group):
    weir.put(S, {"retain": {"values": 2}})
    g = group("poison", attempts=1)
    g.post("nack", g.take())
    for n in range(10):
        weir.publish("s", n)
        g.post("ack", g.take())
    assert values(g.dead(1)) == ["poison"]
    g.post("dead/retry", "all")
    assert tries(g.take()) == [("poison", 1)]


def test_a_group_that_holds_too_much_stops_publishers_and_is_named(start):
    weir = start("--max-memory", "16MiB")
    weir.put(S, {"retain": {"values": 1}})
    Group(weir, "laggards").define()
    replies = (weir.send("POST", f"{S}?wait=100ms", "x" * 200_000) for _ in range(100))
    refused = next(reply for reply in replies if reply.status != 200)
    assert "laggards" in refused.problem(429, "full")["detail"]


def test_large_values_that_are_out_are_read_back_when_they_come_again(weir, group):
    g, large = group(backoff=AT_ONCE, attempts=2), [noise(300_000) for _ in range(20)]
    for value in large:
        weir.publish("s", value)
    for attempt in (1, 2):
        taken = g.take(20)
        assert tries(taken) == [(value, attempt) for value in large]
        g.post("nack", taken)
        time.sleep(0.1)
    g.expect_counts(dead=20, pending=0)
    found, after = [], ""
    while after is not None:
        page = weir.get(f"{G}/dead" + (f"?after={after}" if after else ""))
        found, after = found + values(page["items"]), page["next"]
    assert found == large


def test_values_that_die_together_take_no_more_than_their_share_of_memory(serve):
    weir = serve("--max-memory", "16MiB")
    g = Group(weir).define(attempts=1)
    for _ in range(40):
        weir.publish("s", noise(500_000))
    g.post("nack", g.take(40))
    assert 4 <= settled(lambda: weir.get(G)["dead"]) <= 10
    eventually(lambda: g.post("dead/drop", "all") >= 0 and weir.get(G)["pending"] == 0, 30)


def test_values_that_die_one_by_one_take_no_more_either_and_a_retry_goes_on(serve):
    weir = serve("--max-memory", "16MiB")
    g = Group(weir).define(attempts=1, key="0")
    for _ in range(20):
        weir.publish("s", noise(500_000))
    while taken := g.poll(wait="1s"):
        g.post("nack", taken)
    assert 4 <= weir.get(G)["dead"] <= 10
    g.post("dead/retry", "all")
    for _ in range(19):
        g.post("ack", g.take())
    g.expect_counts(acked=19, dead=1, waiting=0, pending=0)


def test_a_retried_value_goes_before_newer_ones_of_its_key(group):
    g = group(1, 2, 3, attempts=1, key="0")
    g.post("nack", g.take())
    second = g.take()
    g.post("dead/retry", "all")
    g.post("ack", second)
    assert values(g.take()) == [1]


def test_a_seek_leaves_a_retried_value_pending(weir, group):
    g = group(1, attempts=1)
    g.post("nack", g.take())
    g.post("dead/retry", "all")
    weir.request("POST", f"{G}/seek?from=now").ok()
    assert tries(g.take()) == [(1, 1)]


def test_a_busy_group_lets_go_of_what_it_held_before_a_seek(weir, group):
    weir.put(S, {"retain": {"values": 5}})
    g = group(0, 1, 2, key="0")
    g.post("ack", g.take())
    weir.request("POST", f"{G}/seek?from=-1").ok()
    for n in range(3, 40):
        weir.publish("s", n)
        g.post("ack", g.take())
    eventually(lambda: weir.get(S)["retained"] == 5)


def test_the_values_of_a_finished_subject_do_not_come_again_once_it_is_deleted(weir, group):
    g = group(1, 2, backoff=AT_ONCE)
    weir.request("POST", f"{S}/finish").ok()
    taken = g.take(2)
    g.expect_nothing()
    weir.request("DELETE", S).ok()
    g.post("nack", taken)
    g.expect_nothing()
    g.expect_counts(pending=0, dead=0)


def test_a_dead_value_of_a_subject_that_is_not_durable_stays_off_the_disk(serve, data):
    weir = serve()
    weir.put(S, {"durable": False})
    g = Group(weir).define(attempts=1)
    weir.publish("s", "only-in-memory")
    for _ in range(2):
        g.post("dead/retry", "all")
        g.post("nack", g.take())
    assert values(g.dead(1)) == ["only-in-memory"]
    assert not any(b"only-in-memory" in file.read_bytes() for file in data.iterdir())


def test_a_group_outlives_the_deletion_of_its_subject(weir, group):
    g = group(1, 2, 3)
    old = g.take()
    weir.request("DELETE", S).ok()
    weir.publish("s", 4)
    new = g.take()
    assert tries(new) == [(4, 1)] and ids(new) != ids(old)
    g.expect_counts(pending=1, waiting=0)
    eventually(lambda: metric(weir, "weir_missed_total") == 3)


def test_a_group_reads_the_new_log_of_a_pipeline_that_is_restarted(weir, group):
    weir.put(P, ALWAYS)
    g = group(1, 2, pipeline="p")
    old = g.take(2)
    weir.request("POST", f"{P}/restart").ok()
    new = g.take(2)
    assert tries(new) == [(1, 1), (2, 1)] and not set(ids(new)) & set(ids(old))


def test_a_take_acknowledges_its_body_first(weir, group):
    g = group("a1", "a2", key=".[:1]")
    reply = weir.send("POST", f"{G}/take?wait=5s", ids(g.take())).ok()
    assert values(reply.json["items"]) == ["a2"]


def test_nack_and_extend_skip_a_value_that_is_on_another_attempt(group):
    g = group(1, backoff=AT_ONCE)
    g.post("nack", g.take())
    again = g.take()
    assert [g.post(f"{route}?attempt=1", again) for route in ("extend", "nack")] == [0, 0]
    assert [g.post(f"{route}?attempt=2", again) for route in ("extend", "nack")] == [1, 1]


def test_the_gauges_count_what_waits_and_what_is_dead(weir, group):
    g = group(1, 2, 3, attempts=1)
    g.post("nack", g.take())
    assert (metric(weir, "weir_group_waiting"), metric(weir, "weir_group_dead")) == (2, 1)


# Access

WORK = [("POST", "take"), ("POST", "ack"), ("POST", "nack"), ("POST", "extend")]
MANAGE = [("GET", "dead"), ("POST", "dead/retry"), ("POST", "dead/drop"), ("POST", "seek?from=now")]


def test_the_right_to_work_covers_the_groups_that_it_names_and_no_management(start):
    weir = start("--token", ADMIN, "--jwt-secret", SECRET)
    weir.headers = bearer(ADMIN)
    g, other = Group(weir, "mail.eu").define(), Group(weir, "billing").define()
    weir.publish("s", 1, 2)

    weir.headers = bearer(token({"work": ["mail.*"]}))
    taken = g.take() + g.join().values(1)
    assert [g.post(route, taken) for route in ("extend", "nack", "ack")] == [2, 2, 2]
    refused = [(method, f"{other.path}/{route}") for method, route in [*WORK, ("GET", "events")]]
    refused += [(method, f"{g.path}/{route}") for method, route in MANAGE]
    refused += [(method, g.path) for method in ("GET", "PUT", "DELETE")]
    for method, path in [*refused, ("GET", "/groups"), ("GET", f"{S}/values")]:
        weir.request(method, path).problem(403, "forbidden")

    weir.headers = bearer(token({"subscribe": ["**"], "publish": ["**"], "pipelines": ["**"]}))
    weir.request("POST", f"{g.path}/take").problem(403, "forbidden")
    weir.headers = {}
    weir.request("POST", f"{g.path}/take").problem(401, "unauthorized")


def test_the_flags_are_in_the_help():
    said = command("serve", "--help").stdout
    assert "--max-groups" in said and "--secrets" in said


# Restarts


@pytest.mark.parametrize("end", [Weir.stop, Weir.kill], ids=["SIGTERM", "SIGKILL"])
def test_acks_ids_and_unsettled_values_survive(serve, end):
    weir = serve()
    g = Group(weir).define(ackWithin="2s")
    weir.publish("s", 1, 2, 3, 4, 5)
    one, two, three, four = g.take(4)
    g.post("ack", [one, three])
    end(weir)

    g = Group(serve())
    assert g.post("ack", [one, four]) == 1
    again = {each["value"]: each for each in g.take(2)}
    assert again.keys() == {2, 5}
    assert (again[2]["id"], again[2]["time"]) == (two["id"], two["time"])


@pytest.mark.parametrize("end", [Weir.stop, Weir.kill], ids=["SIGTERM", "SIGKILL"])
def test_dead_values_and_held_values_survive(serve, end):
    weir = serve()
    weir.put(S, {"retain": {"values": 2}})
    g = Group(weir).define(attempts=1)
    for n in range(10):
        weir.publish("s", n)
    g.post("nack?reason=bad", g.take())
    dead = g.dead(1)
    g.post("ack", g.take())
    end(weir)

    g = Group(serve())
    assert g.dead(1) == dead
    assert values(g.take(8)) == list(range(2, 10))


# In a cluster


@pytest.fixture
def pair(node):
    """Defines `g` in a cluster of two nodes, and gives it as each of them serves it."""

    def define(**settings):
        a, b = Group(node()), Group(node())
        return a.define(**settings), b

    return define


def test_any_node_serves_any_route(pair):
    a, b = pair(attempts=1)
    b.weir.publish("s", 1, 2, 3)
    one, two, three = a.take() + b.take() + b.join("limit=1").values(1)
    assert values([one, two, three]) == [1, 2, 3]
    assert [b.post("extend", [one]), b.post("ack", [one]), a.post("ack", [one, three])] == [1, 1, 1]
    assert a.post("nack", [two]) == 1
    assert values(b.dead(1)) == [2]
    assert b.post("dead/retry", "all") == 1
    assert a.take() == [two]
    b.expect_counts(waiting=0, pending=1, acked=2, dead=0)


def test_a_key_is_held_across_nodes(pair):
    a, b = pair(key=".[:1]")
    a.weir.publish("s", "a1", "a2", "b1")
    first = a.take()
    assert values(first + b.poll(10)) == ["a1", "b1"]
    a.post("ack", first)
    assert values(b.take()) == ["a2"]


@pytest.mark.parametrize("victim", [0, 1])
def test_a_group_outlives_either_node(pair, victim):
    nodes = list(pair(ackWithin="2s"))
    nodes[0].weir.publish("s", 1, 2, 3, 4)
    lost = nodes.pop(victim)
    lost.post("ack", lost.take(3)[::2])
    lost.weir.kill()
    seen = set()

    def work():
        reply = nodes[0].weir.request("POST", f"{G}/take?limit=10&wait=1s")
        if reply.status != 503:
            seen.update(values(reply.ok().json["items"]))
        return seen >= {2, 4}

    eventually(work, 40)
    assert seen == {2, 4}

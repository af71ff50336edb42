"""Resuming with Last-Event-ID, and many streams on one connection."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import eventually

pytestmark = [pytest.mark.conformance, pytest.mark.http2]

EVENTS = "/subjects/s/events"


def named(stream, count):
    return [(item["subject"], item["value"]) for item in stream.values(count)]


# The rows of the table


@pytest.mark.parametrize("kind", ["passthrough", "replay"])
def test_an_id_within_the_log_gets_exactly_what_followed(weir, kind):
    weir.put("/subjects/s", {"kind": kind})
    first = weir.subscribe(EVENTS)
    weir.publish("s", *range(4))
    events = [first.next() for _ in range(4)]
    resumed = [weir.subscribe(EVENTS, after=event.id) for event in events]
    weir.publish("s", 4)
    for event, stream in zip(events, resumed, strict=True):
        assert stream.last_id == event.id
        assert stream.account(range(event.json + 1, 5)) == []


@pytest.mark.parametrize(("seen", "gaps"), [(0, [range(1, 7)]), (5, [range(6, 7)]), (6, [])])
def test_an_id_older_than_the_log_gets_a_gap_and_the_oldest_value(weir, seen, gaps):
    weir.put("/subjects/s", {"retain": {"values": 3}})
    ids = [weir.publish("s", n)["id"] for n in range(10)]
    assert weir.subscribe(EVENTS, after=ids[seen]).account(range(seen + 1, 10)) == gaps


@pytest.mark.parametrize("death", ["deleted", "expired", "in memory", "not durable"])
def test_an_id_from_an_earlier_life_gets_a_reset_and_the_oldest_value(start, serve, death):
    begin = serve if death == "not durable" else start
    weir = begin()
    if death == "not durable":
        weir.put("/subjects/s", {"durable": False})
    if death == "expired":
        weir.put("/subjects/*", {"expire": "200ms"})
    old = weir.publish("s", "old", "old")["id"]
    if death == "deleted":
        weir.request("DELETE", "/subjects/s").ok()
    elif death == "expired":
        eventually(lambda: weir.request("GET", "/subjects/s").status == 404)
        weir.request("DELETE", "/subjects/*").ok()
    else:
        weir.stop()
        weir = begin()
    weir.publish("s", 1, 2, 3, 4)
    stream = weir.subscribe(EVENTS, after=old)
    assert stream.control("reset")["reason"] in ("unknown_id", "restarted")
    assert stream.values(4) == [1, 2, 3, 4]


@pytest.mark.parametrize("foreign", ["not an id!", "x" * 500])
@pytest.mark.parametrize(("kind", "first"), [("passthrough", []), ("replay", [2])])
def test_a_foreign_id_gets_a_reset_and_starts_as_a_new_subscriber(weir, foreign, kind, first):
    weir.put("/subjects/s", {"kind": kind})
    weir.publish("s", 1, 2)
    stream = weir.subscribe(EVENTS, after=foreign)
    assert stream.control("reset")["reason"] == "unknown_id"
    weir.publish("s", 3)
    assert stream.values(len(first) + 1) == [*first, 3]


@pytest.mark.parametrize("ending", ["finish", "fail", "limit", "overflow", "cancel"])
def test_the_id_of_a_completion_gets_204(weir, ending):
    queries = {"limit": "?limit=1", "overflow": "?demand=1&buffer=0&overflow=fail"}
    path = EVENTS + queries.get(ending, "")
    stream = weir.subscribe(path)
    weir.publish("s", 1)
    stream.next()
    if ending == "cancel":
        weir.request("DELETE", f"/subscriptions/{stream.subscription}").ok()
    elif ending in queries:
        weir.publish("s", 2)
    else:
        weir.request("POST", f"/subjects/s/{ending}", b"0" if ending == "fail" else None).ok()
    stream.completion()
    assert weir.open(path, {"Last-Event-ID": stream.last_id}).status == 204


# Around the table


def test_the_id_of_the_last_value_still_gets_the_completion(weir):
    last = weir.publish("s", 1)["id"]
    weir.request("POST", "/subjects/s/finish").ok()
    assert weir.subscribe(EVENTS, after=last).completion() == "finished"


@pytest.mark.parametrize("before", [[], ["before"]])
def test_a_stream_that_had_no_values_yet_resumes(weir, before):
    for value in before:
        weir.publish("s", value)
    first = weir.subscribe(EVENTS)
    first.close()
    weir.publish("s", 1, 2)
    assert weir.subscribe(EVENTS, after=first.last_id).values(2) == [1, 2]


def test_the_header_wins_over_the_query_and_both_win_over_from(weir):
    ids = [weir.publish("s", n)["id"] for n in range(4)]
    from_0 = f"{EVENTS}?from={ids[0]}"
    query_1 = f"{from_0}&lastEventId={ids[1]}"
    streams = [weir.subscribe(from_0), weir.subscribe(query_1), weir.subscribe(query_1, ids[2])]
    assert [stream.next().json for stream in streams] == [1, 2, 3]


def test_a_gap_is_seen_once_across_reconnects(weir):
    weir.put("/subjects/s", {"retain": {"values": 2}})
    old = weir.publish("s", 0)["id"]
    weir.publish("s", 1, 2, 3, 4)
    gap = weir.subscribe(EVENTS, after=old).next("weir-gap")
    assert weir.subscribe(EVENTS, after=gap.id).values(2) == [3, 4]


def test_a_reset_is_seen_once_across_reconnects(weir):
    old = weir.publish("s", "old")["id"]
    weir.request("DELETE", "/subjects/s").ok()
    weir.publish("s", 1, 2)
    reset = weir.subscribe(EVENTS, after=old).next("weir-reset")
    assert weir.subscribe(EVENTS, after=reset.id).values(2) == [1, 2]


@pytest.mark.parametrize(("seen", "first"), [(0, [2]), (2, [])])
def test_a_current_value_resumes_with_the_newest_only_if_it_is_newer(weir, seen, first):
    weir.put("/subjects/s", {"kind": "currentValue"})
    ids = [weir.publish("s", n)["id"] for n in range(3)]
    stream = weir.subscribe(EVENTS, after=ids[seen])
    assert stream.values(len(first)) == first
    weir.publish("s", 3)
    assert stream.values(1) == [3]


def test_a_reconnect_starts_again_from_its_own_demand(weir):
    first = weir.subscribe(f"{EVENTS}?demand=1")
    weir.demand(first, 100)
    weir.publish("s", 0)
    first.next()
    first.close()
    weir.publish("s", 1, 2)
    second = weir.subscribe(f"{EVENTS}?demand=1", after=first.last_id)
    assert second.subscription != first.subscription
    assert second.values(1) == [1]
    second.expect_silence()


@pytest.mark.parametrize("threads", ["1", "4"])
def test_reconnecting_under_continuous_publishing_loses_and_repeats_nothing(start, threads):
    weir = start("--threads", threads)
    stream = weir.subscribe(EVENTS)
    with ThreadPoolExecutor() as pool:
        producer = pool.submit(lambda: [weir.publish("s", n, n + 1) for n in range(0, 1400, 2)])
        for n in range(0, 1400, 7):
            assert stream.account(range(n, n + 7)) == []
            stream.close()
            stream = weir.subscribe(EVENTS, after=stream.last_id)
        producer.result()
    stream.expect_silence()


# Many streams on one connection


def test_events_names_the_stream_of_each_value(weir):
    doubled = {"params": {"by": 2}, "source": {"subject": "b"}, "operators": [{"map": ". * $by"}]}
    weir.put("/pipelines/p", doubled)
    stream = weir.subscribe("/events?subject=a&pipeline=p&param.p.by=10")
    weir.publish("a", 1)
    assert stream.values(1) == [{"subject": "a", "value": 1}]
    weir.publish("b", 2)
    assert stream.values(1) == [{"pipeline": "p", "value": 20}]


@pytest.mark.parametrize(
    ("query", "matched"),
    [
        ("subject=a.*", ["a.b", "a.c"]),
        ("subject=a.**", ["a.b", "a.b.c", "a.c"]),
        ("subject=*.b&subject=a", ["a", "a.b", "z.b"]),
        ("subject=a.*&subject=*.b&subject=a.b", ["a.b", "z.b", "a.c"]),
    ],
)
def test_patterns_take_in_later_subjects_once_each_in_publishing_order(weir, query, matched):
    stream = weir.subscribe(f"/events?{query}")
    for n in range(3):
        for name in ("a", "a.b", "a.b.c", "z.b", "ab.c", "a.c"):
            weir.publish(name, n)
    expected = [(name, n) for n in range(3) for name in matched]
    assert named(stream, len(expected)) == expected
    stream.expect_silence(0.1)


def test_a_pattern_over_current_values_is_a_snapshot_and_then_changes(weir):
    weir.put("/subjects/room.*", {"kind": "currentValue"})
    weir.put("/subjects/room.log", {"kind": "passthrough"})
    for name in ("room.a", "room.b", "room.log"):
        weir.publish(name, "old", "now")
    stream = weir.subscribe("/events?subject=room.*")
    assert sorted(named(stream, 2)) == [("room.a", "now"), ("room.b", "now")]
    weir.publish("room.a", "next")
    assert named(stream, 1) == [("room.a", "next")]


def test_one_short_id_resumes_hundreds_of_subjects(weir):
    names = [f"device.{'x' * 40}{n}" for n in range(300)]
    path = "/events?subject=device.*&subject=other"
    first = weir.subscribe(path)
    for name in names:
        weir.publish(name, 1)
    assert named(first, 200) == [(name, 1) for name in names[:200]]
    first.close()
    assert len(first.last_id) <= 1024
    later = [(name, 2) for name in ("other", names[250], "device.new", names[0])]
    for name, value in later:
        weir.publish(name, value)
    second = weir.subscribe(path, after=first.last_id)
    assert named(second, 104) == [(name, 1) for name in names[200:]] + later
    second.expect_silence()


def test_demand_counts_for_the_connection_and_buffer_for_each_subject(weir):
    stream = weir.subscribe("/events?subject=*&demand=0&buffer=2")
    weir.publish("quiet", "kept")
    weir.publish("busy", 1, 2, 3, 4, 5)
    weir.demand(stream, 2)
    events = [stream.poll() for _ in range(3)]
    gaps = [(e.json["subject"], e.json["missed"]) for e in events if e.name == "weir-gap"]
    assert gaps == [("busy", 3)]
    assert [e.json["value"] for e in events if e.name == "message"] == ["kept", 4]
    assert events[-1].name == "message"
    stream.expect_silence()


def test_resuming_many_subjects_reports_a_gap_for_the_one_that_moved_on(weir):
    weir.put("/subjects/short", {"retain": {"values": 2}})
    first = weir.subscribe("/events?subject=*")
    first.close()
    weir.publish("short", 1, 2, 3, 4, 5)
    weir.publish("long", 6)
    second = weir.subscribe("/events?subject=*", after=first.last_id)
    gap = second.control("gap")
    assert (gap["subject"], gap["missed"]) in [("short", 3), ("short", None)]
    assert named(second, 3) == [("short", 4), ("short", 5), ("long", 6)]


def test_a_stream_that_completes_sends_end_and_the_connection_goes_on(weir):
    weir.put("/pipelines/p", {"source": {"fail": {"code": "boom"}}})
    stream = weir.subscribe("/events?subject=a&subject=b&pipeline=p")
    end = stream.control("end")
    assert (end["pipeline"], end["status"], end["error"]["code"]) == ("p", "failure", "boom")
    weir.request("POST", "/subjects/a/finish").ok()
    end = stream.control("end")
    assert (end["subject"], end["status"]) == ("a", "finished")
    weir.publish("b", 1)
    assert named(stream, 1) == [("b", 1)]

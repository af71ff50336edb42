"""Starting at a time, and envelopes with the id and the time of each value."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from always import SUM, always, expect_log
from calls import pipeline
from harness import eventually
from rigs import cases, items

pytestmark = pytest.mark.conformance

S, P = "/subjects/s", "/pipelines/p"
EVENTS = f"{S}/events"


def moment_between(weir, earlier, later):
    """Publishes both lists to `s`, and returns an RFC 3339 time that lies between them."""
    weir.publish("s", *earlier)
    time.sleep(0.2)
    moment = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    time.sleep(0.2)
    weir.publish("s", *later)
    return moment


def test_from_takes_a_time(weir):
    moment = moment_between(weir, [1, 2], [3, 4])
    assert weir.subscribe(f"{EVENTS}?from={moment}").values(2) == [3, 4]
    assert weir.subscribe(f"{EVENTS}?from=2001-01-01T00:00:00Z").values(4) == [1, 2, 3, 4]


def page(weir, query):
    return [item["value"] for item in weir.get(f"{S}/values?{query}")["items"]]


def test_values_takes_every_form_of_from(weir):
    moment = moment_between(weir, [1, 2], [3, 4])
    expected = {
        "start": [1, 2, 3, 4],
        "now": [],
        "-1": [4],
        "5m": [1, 2, 3, 4],
        items(weir, S)[0]["id"]: [2, 3, 4],
        moment: [3, 4],
    }
    assert {form: page(weir, f"from={form}") for form in expected} == expected


def test_after_wins_over_from(weir):
    weir.publish("s", 1, 2, 3, 4)
    first = weir.get(f"{S}/values?from=-3&limit=1")
    assert [item["value"] for item in first["items"]] == [2]
    assert page(weir, f"from=-3&after={first['next']}") == [3, 4]
    assert page(weir, f"from=now&after={first['next']}") == [3, 4]


def test_an_envelope_has_the_event_id_and_the_time_of_publishing(weir):
    moment_between(weir, [{"value": 1}], [None])
    stream = weir.subscribe(f"{EVENTS}?from=start&envelope=true")
    events = [stream.next(), stream.next()]
    assert [event.json for event in events] == items(weir, S)
    assert [event.json["id"] for event in events] == [event.id for event in events]


def test_an_ndjson_reader_resumes_from_the_id_in_an_envelope(weir):
    weir.publish("s", "a", "b", "c")
    path, log = f"{EVENTS}?format=ndjson&envelope=true&from=start", items(weir, S)
    first = json.loads(weir.open(path).line())
    assert first == log[0]
    resumed = weir.open(f"{path}&lastEventId={first['id']}")
    assert [json.loads(resumed.line()) for _ in range(2)] == log[1:]


def test_on_events_the_id_and_the_time_join_the_other_members(weir):
    stream = weir.subscribe("/events?subject=*&envelope=true")
    weir.publish("s", 1)
    event, published = stream.next(), items(weir, S)[0]["time"]
    assert event.json == {"subject": "s", "value": 1, "id": event.id, "time": published}


def test_a_bad_envelope_is_a_400(weir):
    assert weir.open(f"{EVENTS}?envelope=perhaps").status == 400

    assert weir.open(f"{EVENTS}?envelope=true&raw=true").status == 400


def test_the_plus_of_an_offset_need_not_be_escaped(weir):
    moment = datetime.fromisoformat(moment_between(weir, [1], [2])) + timedelta(hours=2)
    assert page(weir, f"from={moment:%Y-%m-%dT%H:%M:%S.%f}+02:00") == [2]


@pytest.mark.parametrize("path", [f"{EVENTS}?", "/events?subject=*&"])
def test_a_start_in_the_future_passes_over_what_comes_before_it(weir, path):
    moment = datetime.now(UTC) + timedelta(seconds=1)
    stream = weir.subscribe(f"{path}envelope=true&from={moment:%Y-%m-%dT%H:%M:%S.%fZ}")
    weir.publish("s", 1, 2)
    eventually(lambda: datetime.now(UTC) > moment)
    weir.publish("s", 3)
    assert stream.next().json["value"] == 3


def test_values_finds_a_time_among_values_that_are_only_on_disk(serve):
    weir = serve()
    moment = moment_between(weir, [1, 2], [3, 4])
    weir.stop()
    assert page(serve(), f"from={moment}") == [3, 4]


def test_event_field_reads_the_value_within_an_envelope(weir):
    weir.publish("s", {"id": "put"})
    weir.subscribe(f"{EVENTS}?from=start&envelope=true&eventField=id").next("put")


@cases(
    ("operators", "share", "sources"),
    {
        "stateless": ([{"map": ". * 2"}], None, [0, 1]),
        "collect": ([{"collect": 2}], None, [1]),
        "delay": ([{"delay": "50ms"}], None, [0, 1]),
        "flatMap": ([{"flatMap": {"just": 0}}], None, [0, 1]),
        "reduce": ([{"prefix": 2}, "count"], None, [1]),
        "shared": ([SUM], {"connect": "always"}, [0, 1]),
    },
)
def test_a_result_has_the_latest_time_of_what_it_was_made_from(weir, operators, share, sources):
    moment_between(weir, [1], [2])
    definition = pipeline({"subject": {"name": "s", "from": "start"}}, *operators)
    weir.put(P, definition | ({"share": share} if share else {}))
    stream = weir.subscribe(f"{P}/events?envelope=true" + ("&from=start" if share else ""))
    times = [item["time"] for item in items(weir, S)]
    assert [each["time"] for each in stream.values(len(sources))] == [times[n] for n in sources]


def test_the_times_of_a_run_and_of_its_results_outlast_a_restart(serve):
    weir = serve()
    weir.put(P, always({"subject": "s"}, {"collect": 2}))
    moment_between(weir, [1, 2], [3])
    weir.stop()
    weir = serve()
    weir.request("POST", f"{S}/finish").ok()
    expect_log(weir, [[1, 2], [3]])
    assert [item["time"] for item in items(weir, P)] == [
        item["time"] for item in items(weir, S)[1:]
    ]

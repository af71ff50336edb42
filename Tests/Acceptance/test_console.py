"""The overview, the view of a subject and demand by hand, in Chromium and Firefox."""

import json
import subprocess

import pytest
from console import card
from harness import eventually, settled
from rigs import environment, exists, stored
from signatures import variables, verifying

pytestmark = pytest.mark.patient

TAIL = ".tail code"
RECEIVED = ".received li"


def rows(title):
    return f"{card(title)} tbody th a"


def subscribed(weir, name):
    eventually(lambda: exists(weir, f"/subjects/{name}"))
    eventually(lambda: weir.get(f"/subjects/{name}")["subscribers"])


def test_an_empty_server_shows_three_commands_that_work(weir, visit):
    console = visit(weir)
    publish, define, subscribe = console.texts(".steps pre")
    script = f"{publish} >/dev/null 2>&1 && {define} >/dev/null 2>&1 && {subscribe} -sm 0.5"
    result = subprocess.run(["sh", "-c", script], env=environment(), capture_output=True, text=True)
    assert 'data: "attic"' in result.stdout
    console.shows(rows("Pipelines"), ["hot"])
    assert not visit(weir).texts(".steps pre")


def test_the_overview_shows_rates_lag_gaps_and_what_feeds_what(weir, visit):
    weir.put("/subjects/in", {"retain": {"values": 5}})
    inner = {"source": {"subject": "side.*"}, "operators": [{"assign": "out"}]}
    weir.put("/pipelines/p", {"source": {"subject": "in"}, "operators": [{"merge": [inner]}]})
    clock = {"source": {"timer": "20ms"}, "operators": [{"assign": "side.a"}]}
    weir.put("/pipelines/clock", {**clock, "share": {"connect": "always"}})
    stream = weir.subscribe("/subjects/in/events?demand=0")
    weir.publish("in", *range(8))
    weir.demand(stream, 1)
    console = visit(weir)
    console.shows(f"{card('Connections')} td", ["0", "1", "0/s", "4", "3"])
    first = f"{card('Subjects')} tbody tr:first-child td"
    console.shows(first, ["passthrough", "5", "1", "0/s", "4", "3"])
    console.shows(f"{card('Pipelines')} td", r"^[1-5]\d(\.\d)?/s$")
    assert sorted(console.texts(".vertex text:not(.caption)")) == sorted(
        ["in", "p", "out", "side.*", "side.a", "clock"]
    )
    assert len(console.texts(".edge")) == 5


def test_search_and_paging_find_their_way_among_10000_subjects(weir, visit):
    source = {"sequence": {"$jq": "[range(10000) | . + 10000]"}}
    operators = [{"assign": {"subjectBy": '"rooms.r\\(.)"'}}, "count"]
    definition = json.dumps({"source": source, "operators": operators}).encode()
    assert weir.subscribe("/run", body=definition).values(1) == [10000]
    console = visit(weir)
    console.shows(f"{card('Subjects')} .range", "^1.20 of 10,000$")
    console.press("Next")
    console.shows(rows("Subjects"), [f"rooms.r{n}" for n in range(10020, 10040)])
    console.press("Previous")
    console.shows(rows("Subjects"), "r10000")
    search = console.field("Search subjects, pipelines, groups and connections")
    search.fill("R1777")
    console.shows(rows("Subjects"), [f"rooms.r1777{n}" for n in range(10)])
    search.fill("*.r12345")
    console.shows(rows("Subjects"), ["rooms.r12345"])
    search.fill("no such ** <name>")
    console.shows(f"{card('Subjects')} .empty", "Nothing matches")


def test_a_subject_is_tailed_charted_published_to_and_finished(weir, visit):
    weir.publish("temps", {"c": 20})
    console = visit(weir)
    console.page.locator(rows("Subjects")).click()
    console.field("Value, as JSON").fill('{"c": 25, "id": 12345678901234567890}')
    console.press("Publish")
    console.shows(TAIL, ['{"c":25,"id":12345678901234567890}', '{"c":20}'])
    console.shows(f"{card('Trend')} .scale span", ["25", "20"])
    console.press("Pause")
    eventually(lambda: weir.get("/subjects/temps")["subscribers"] == 0)
    weir.publish("temps", 3)
    console.press("Resume")
    console.shows(TAIL, ["3", '{"c":25,"id":12345678901234567890}', '{"c":20}'])
    for client, text in {"EventSource": "new EventSource", "htmx": "sse-connect"}.items():
        console.press(client)
        console.shows(".snippet pre", f"{text}.*{weir.url}/subjects/temps/events")
    console.press("Finish")
    assert weir.get("/subjects/temps")["completion"] is None
    console.press("Really finish?")
    console.shows(".tail .completion", "Finished")


def test_a_subject_shows_that_it_verifies(start, visit):
    weir = start(env=variables())
    weir.put("/subjects/hooks", verifying("stripe"))
    console = visit(weir)
    console.page.locator(rows("Subjects")).click()
    console.shows(".facts div", "^Signaturesstripe$")


def test_a_subject_says_why_a_value_is_refused_and_can_be_failed_and_deleted(weir, visit):
    console = visit(weir, "/subjects/s")
    console.field("Value, as JSON").fill("{oops")
    console.press("Publish")
    console.shows(f"{card('Publish')} output", "Line 1, column 2")
    console.errors[:] = [error for error in console.errors if "status of 400" not in error]
    console.field("Value, as JSON").fill('"broken"')
    console.press("Fail")
    console.press("Really fail?")
    console.shows(".tail .completion", "Failed, failure: broken")
    console.press("Delete")
    console.press("Really delete?")
    console.shows("h1", ["Overview"])
    assert not exists(weir, "/subjects/s")


def test_a_tail_holds_up_no_producer_and_follows_a_subject_that_is_made_afresh(weir, visit):
    weir.put("/subjects/s", {"whenFull": "block", "retain": {"values": 100}})
    console = visit(weir, "/subjects/s")
    subscribed(weir, "s")
    for _ in range(20):
        weir.request("POST", "/subjects/s?wait=100ms", b"1 " * 100).ok()
    # Demand that crosses the deletion gets a 404, which Chromium logs.
    settled(lambda: console.texts(".tail li"), quiet_s=1)
    weir.request("DELETE", "/subjects/s").ok()
    console.shows(".tail .completion", "deleted")
    weir.publish("s", "afresh")
    console.shows(TAIL, "afresh")


def test_an_address_that_names_nothing_says_so(weir, visit):
    console = visit(weir, "/nowhere")
    console.shows("h1", ["There is no such page"])
    console.go("/subjects/a%20b%zz")
    console.shows(".notice", "is not a name")
    console.go("/tour")
    console.shows(".snippet pre", ["weir serve --demo"])


def by_hand(weir, visit):
    """The view with its producer stopped and nothing waiting, and its scratch subject's name."""
    console = visit(weir, "/demand")
    console.press("Stop")
    [name] = [each["name"] for each in weir.get("/subjects")["items"]]
    subscribed(weir, name)
    # The producer's last publish may still be on its way.
    settled(lambda: weir.get(f"/subjects/{name}")["published"])
    return console, name


def count_up_to(weir, name, last):
    weir.publish(name, *range(weir.get(f"/subjects/{name}")["published"] + 1, last + 1))


def test_by_hand_values_queue_and_come_as_they_are_asked_for(weir, visit):
    console, name = by_hand(weir, visit)
    count_up_to(weir, name, 8)
    console.shows(".queue .marble", list("87654321"))
    console.press("Request 1")
    console.shows(RECEIVED, ["1"])
    console.press("Request")
    console.shows(RECEIVED, list("123456"))
    console.shows(".queue .marble", ["8", "7"])
    console.press("Unlimited")
    console.shows(RECEIVED, list("12345678"))
    console.press("Pause")
    eventually(lambda: [each["demand"] for each in weir.get("/subscriptions")["items"]] == [0])
    console.press("Publish 1")
    console.shows(".queue .marble", ["9"])
    assert len(console.texts(RECEIVED)) == 8
    console.follow("Overview")
    eventually(lambda: not exists(weir, f"/subjects/{name}"))


def test_by_hand_a_small_buffer_draws_a_gap_or_fails(weir, visit):
    console, name = by_hand(weir, visit)
    count_up_to(weir, name, 9)
    console.field("buffer").select_option("3")
    console.shows(".dropped", "6 values dropped")
    console.press("Request")
    console.shows(RECEIVED, ["6 values missed", "7", "8", "9"])
    console.field("overflow").select_option("fail")
    count_up_to(weir, name, 20)
    console.shows(RECEIVED, "Failed, overflow")
    console.press("Subscribe again")
    subscribed(weir, name)
    console.press("Publish 1")
    console.shows(".queue .marble", ["21"])


def test_by_hand_a_blocked_producer_waits_until_there_is_demand(weir, visit):
    console, name = by_hand(weir, visit)
    console.press("block")
    eventually(lambda: weir.get(f"/subjects/{name}")["whenFull"] == "block")
    count_up_to(weir, name, 12)
    console.press("Publish 1")
    console.shows(f"{card('Producer')} .state", "Blocked: its POST of 13")
    console.press("Request 1")
    console.shows(f"{card('Producer')} .state", ["Stopped"])
    assert stored(weir, f"/subjects/{name}") == list(range(2, 14))


def test_by_hand_on_a_users_subject_shows_its_producers_waiting(weir, visit):
    weir.put("/subjects/jobs", {"whenFull": "block", "retain": {"values": 2}})
    console = visit(weir, "/demand?subject=jobs")
    subscribed(weir, "jobs")
    weir.publish("jobs", "a", "b")
    producer = weir.connection().send("POST", "/subjects/jobs", b'"c"')
    console.shows(f"{card('Producers')} .state", "Blocked: 1 request")
    console.press("Request 1")
    producer.reply().ok()
    console.shows(RECEIVED, ["a"])

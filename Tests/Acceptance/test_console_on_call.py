"""The console for someone on call: what needs attention, a run's page, times and settings."""

import threading
from datetime import datetime

import pytest
from always import FEW, SUM, P, S, always, expect_log
from console import card
from harness import eventually
from rigs import items
from signatures import variables, verifying

pytestmark = pytest.mark.patient

OUTPUT = f"{card('Output')} .tail code"
SKIPPED = f"{card('Skipped values')} td:nth-child(2)"


def forgive(console, status):
    """Chromium logs each refusal as an error."""
    console.errors[:] = [error for error in console.errors if f"status of {status}" not in error]


def test_the_overview_leads_with_what_is_stalled_holding_failing_or_dead(weir, visit):
    weir.put(P, always(S, SUM))
    console = visit(weir)
    console.shows(".title + .attention .calm", "Nothing is stalled")

    weir.send("POST", "/subjects/s/fail", "<b>The feed broke.</b>").ok()
    weir.put("/subjects/backlog", FEW)
    weir.put("/groups/idle", {"subject": "backlog"})
    weir.publish("backlog", *range(50))
    weir.put("/groups/keyed", {"subject": "jobs", "key": "error"})
    weir.put("/groups/mail", {"subject": "jobs"})
    weir.publish("jobs", 1)
    for _ in range(3):
        (delivery,) = weir.request("POST", "/groups/mail/take?wait=5s").json["items"]
        weir.send("POST", "/groups/mail/nack?delay=0s&reason=bounced", delivery["id"]).ok()
    console.shows(".concerns .badge", ["stalled", "holding", "failing", "dead"])
    assert console.texts(".concerns a") == ["p", "idle", "mail", "keyed"]
    assert console.texts(".calm") == []
    for text in ("<b>The feed broke", "B beyond retention", "Attempt 3.*bounced", "1 dead value"):
        console.shows(".concerns p", text)
    console.follow("mail")
    console.shows(".notice", "Attempt 3.*rejected: bounced")


def test_a_runs_page_shows_its_output_what_it_skips_and_why_it_stalls(weir, visit):
    weir.put(P, always(S, SUM))
    weir.publish("s", 1, *(f"<b>{n}</b>" for n in range(25)), 3)
    console = visit(weir, P, width=375)
    console.shows(".badge", ["running"])
    console.shows(OUTPUT, ["4", "1"])
    console.shows(".facts div", "^Skipped25$")
    console.shows(SKIPPED, [f'"<b>{n}</b>"' for n in range(24, 4, -1)])
    console.shows(".failures td", "cannot be added")
    console.press("Show all")
    console.shows(SKIPPED, [f'"<b>{n}</b>"' for n in range(20)])
    # The page starts no run of its own.
    assert weir.get("/subjects/s")["subscribers"] == 1

    weir.send("POST", "/subjects/s/fail", {"code": "broken", "message": "The feed broke."}).ok()
    console.shows(".badge", ["stalled"])
    console.shows(".notice.bad", "broken: The feed broke")
    console.shows(".tail .warning:first-child", r"The feed broke\.\d+ times$")
    assert console.page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_runs_page_shows_a_slow_call_and_the_lag_behind_it(start, remote, visit):
    weir = start("--allow-outbound", remote.address)
    answer = threading.Event()
    remote.routes["/slow"] = lambda call: answer.wait(30) and call.answer(200, b"7")
    slow = {"http": {"url": f"{remote.url}/slow", "expect": "json"}}
    weir.put(P, always(S, {"flatMap": {"publisher": slow, "maxPublishers": 2}}))
    weir.publish("s", *range(5))
    console = visit(weir, P)
    for fact in ("^Lag3$", "^Calls in flight2$", r"^Oldest call[\d.]+ s$"):
        console.shows(".facts div", fact)
    answer.set()
    console.shows(OUTPUT, ["7"] * 5)
    console.shows(".facts div", "^Calls in flight0$")


def test_a_restart_asks_first_and_its_output_is_followed_even_after_a_finish(weir, visit):
    weir.publish("s", 10)
    weir.put(P, always(S, SUM, {"prefix": 2}))
    weir.publish("s", 1, 2)
    console = visit(weir, P)
    console.shows(".badge", ["finished"])
    console.press("Restart")
    console.press("Cancel")
    expect_log(weir, [1, 3])
    console.press("Restart")
    console.choose("Start from", "now")
    console.press("Drop the state and restart")
    console.shows(".title output", "started again")
    weir.publish("s", 5)
    console.shows(OUTPUT, ["5", "3", "1"])
    console.press("Restart")
    console.choose("Start from", "start")
    console.press("Drop the state and restart")
    expect_log(weir, [10, 11])


def test_a_tail_shows_when_each_value_was_published(weir, visit):
    weir.publish("s", 1)
    weir.send("POST", "/subjects/s", {"value": 2, "time": 0}).ok()
    console = visit(weir, "/subjects/s")
    console.shows(".tail code", ['{"value":2,"time":0}', "1"])
    published = [item["time"] for item in reversed(items(weir, "/subjects/s"))]
    shown = [each.get_attribute("datetime") for each in console.page.locator(".tail time").all()]
    times = [datetime.fromisoformat(text).timestamp() for text in shown]
    assert times == pytest.approx(published, abs=0.002, rel=0)
    assert console.texts(".tail time") == [f"{datetime.fromtimestamp(t):%H:%M:%S}" for t in times]


def test_settings_are_edited_and_what_the_form_does_not_show_is_kept(start, visit):
    weir = start(env=variables())
    weir.put("/subjects/s", {**verifying("stripe"), "retain": {"bytes": 1_234_567}})
    before = weir.get("/subjects/s")
    console = visit(weir, "/subjects/s")
    console.press("Settings")
    console.choose("Kind", "replay")
    console.field("Values to replay").fill("3")
    console.field("Time to keep them").fill("soon")
    console.press("Save")
    console.shows(".settings output", "^/retain/age: ")
    forgive(console, 400)
    console.field("Time to keep them").fill("")
    console.choose("When full", "block")
    console.press("Save")
    console.shows(".title output", "saved")
    console.shows(".facts div", "^Kindreplay$")
    retain = {**before["retain"], "age": None}
    changes = {"kind": "replay", "count": 3, "retain": retain, "whenFull": "block"}
    eventually(lambda: weir.get("/subjects/s") == {**before, **changes, "subscribers": 1})


def test_saving_settings_keeps_the_check_of_signatures_that_a_pattern_gave(start, visit):
    weir = start(env=variables())
    weir.publish("hooks.a", 1)
    weir.put("/subjects/hooks.*", verifying("stripe"))
    console = visit(weir, "/subjects/hooks.a")
    console.press("Settings")
    console.press("Save")
    console.shows(".title output", "saved")
    weir.send("POST", "/subjects/hooks.a", 2).problem(401, "unauthorized")


def test_settings_that_have_changed_meanwhile_are_not_overwritten(weir, visit):
    weir.publish("s", 1)
    console = visit(weir, "/subjects/s")
    console.press("Settings")
    console.field("Values to keep").fill("7")
    weir.put("/subjects/s", FEW)
    console.press("Save")
    console.shows(".settings output", "changed the settings meanwhile")
    forgive(console, 412)
    assert weir.get("/subjects/s")["retain"]["values"] == 5
    console.press("Settings")
    eventually(lambda: console.field("Values to keep").input_value() == "5")
    console.field("Other settings, as JSON").fill('{"type": "number"}')
    console.press("Save")
    console.shows(f"{card('Type')} pre", ['"number"'])

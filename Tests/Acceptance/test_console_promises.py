"""What holds in every view of the console: access, restarts, text, load, the keyboard and size."""

import contextlib
import json
import threading
import time

import pytest
from console import card, lane
from harness import eventually
from mocks import Relay
from rigs import ADMIN, bearer, free_port
from test_tour import STOPS
from tokens import SECRET, token

pytestmark = pytest.mark.patient

MARKUP = "<img src=x onerror=alert(1)>"
VIEWS = [
    *("/", "/workbench", "/workbench?operator=zip", "/demand", "/subjects/demo.ticker.prices"),
    "/pipelines/demo.sensors.house",
    "/users",
    "/users/ann",
    *(f"/tour/{name}" for name in STOPS),
]


def test_signing_in_takes_only_the_admins_token(start, visit):
    weir = start("--token", ADMIN, "--jwt-secret", SECRET)
    console = visit(weir, "/subjects/s")
    attempts = {
        "wrong": "not accepted",
        token({"subscribe": ["s"]}): "needs the admin's",
        "é": "ASCII",
    }
    for attempt, reason in attempts.items():
        console.field("Admin token").fill(attempt)
        console.press("Sign in")
        console.shows("output", reason)
    console.field("Admin token").fill(ADMIN)
    console.press("Sign in")
    console.press("Publish")
    console.shows("output", "Here is an example")
    console.press("Publish")
    console.shows(".tail code", ['{"room":"lab","c":21.5}'])
    assert ADMIN not in console.page.content()
    console.press("Sign out")
    console.shows("h1", ["Sign in"])


def test_a_link_signs_in_and_leaves_no_token_in_the_address(start, visit):
    console = visit(start("--token", ADMIN), f"token={ADMIN}")
    console.shows("h1", ["Overview"])
    assert console.page.evaluate("location.hash") == "#/"
    console.shows(".steps pre", r"Bearer \$WEIR_TOKEN")


def test_open_pages_ride_out_a_restart(serve, visit):
    port = free_port()
    first = serve("--demo", "--token", ADMIN, port=port)
    first.headers = bearer(ADMIN)
    first.publish("s", 1)
    subject, overview, colour = (visit(first, f"token={ADMIN}") for _ in range(3))
    subject.go("/subjects/s")
    colour.go("/tour/colour")
    colour.field("Red").fill("255")
    colour.shows(".swatch b", ["#ff8090"])
    subject.shows(".tail code", ["1"])
    first.stop()
    for console in (subject, overview, colour):
        console.shows("#offline", "does not answer")

    second = serve("--demo", "--token", ADMIN, port=port)
    second.headers = first.headers
    second.publish("s", 2)
    second.publish("after", 0)
    subject.shows(".tail code", ["2", "1"])
    overview.shows(f"{card('Subjects')} a", "^after$")
    colour.shows(".swatch b", ["#108090"])
    for console in (subject, overview, colour):
        console.shows("#offline", [""])
        console.forgive_outage()


def test_markup_in_a_value_shows_as_text_everywhere(demo, visit):
    def shows_it(selector):
        console.shows(selector, "<img src=x onerror=alert")
        assert console.page.locator("img").count() == 0

    demo.publish("s", MARKUP, {MARKUP: 1}, {MARKUP: 2})
    console = visit(demo, "/subjects/s")
    shows_it(".tail code")
    shows_it(f"{card('Trend')} select")
    demo.send("POST", "/subjects/s/fail", MARKUP).ok()
    shows_it(".tail .completion")
    console.go("/demand?subject=s")
    shows_it(".received li")
    console.go(f"/subjects/{MARKUP}")
    shows_it(".notice")
    operators = [{"map": f"error({json.dumps(MARKUP)})"}]
    demo.put("/pipelines/p", {"source": {"just": MARKUP}, "operators": operators})
    demo.subscribe("/pipelines/p/events").control("warning")
    console.go("/pipelines/p")
    console.page.locator(lane(0)).click()
    for selector in (".sheet pre", ".lane code", ".inspector", ".fault", ".standing"):
        shows_it(selector)
    console.go("/tour/search")
    console.field("Find a river").fill(MARKUP)
    shows_it(".app p")
    console.go("/tour/news")
    demo.publish("demo.news.headlines", f"river {MARKUP}")
    shows_it(".headlines li")


@contextlib.contextmanager
def flood(weir, subject):
    """Publishes 10,000 values a second."""
    stop = threading.Event()

    def publish():
        began, sent = time.monotonic(), 0
        while not stop.wait(max(0, began + sent / 10_000 - time.monotonic())):
            weir.publish(subject, *({"n": n} for n in range(sent, sent + 500)))
            sent += 500

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_flood_is_held_back_by_demand_on_at_most_three_connections(weir, visit):
    with contextlib.closing(Relay(weir.port)) as relay, flood(weir, "s"):
        console = visit(relay)
        console.go("/subjects/s")
        eventually(lambda: any(s["missed"] > 20_000 for s in weir.get("/subscriptions")["items"]))
        [status] = weir.get("/subscriptions")["items"]
        assert status["delivered"] < status["missed"] / 20
        console.shows(".tail .gap", "values missed")
        assert len(console.texts(".tail li")) <= 100
        console.field("Value, as JSON").fill("1")
        console.press("Publish")
        console.shows(f"{card('Publish')} output", "Published 1 value")

        console.follow("Build a pipeline")
        console.shows(lane(1), r"\d")
        eventually(lambda: weir.get("/subjects?detail=true")["items"][0]["lag"] > 10_000)
        assert len(console.texts(".marble")) < 200
        console.go("/demand")
        console.press("block")
        console.press("Fast")
        console.shows(f"{card('Producer')} .state", "Blocked")
        console.press("Request 1")
        console.shows(".received li", ["1"])
        assert relay.most_at_once <= 3
        console.page.goto("about:blank")


def test_the_keyboard_alone_publishes_asks_and_reads_a_marble(weir, visit):
    weir.publish("s", 1)
    console = visit(weir)
    keys = console.page.keyboard
    console.tab_to("s")
    keys.press("Enter")
    console.shows("h1", ["s"])
    console.tab_to("Value, as JSON")
    keys.type("42\n")
    console.shows(".tail code", ["42", "1"])

    console.go("/demand")
    console.tab_to("Request 1")
    keys.press("Space")
    console.shows(".received li", ["1"])

    console.go("/workbench?operator=debounce")
    console.shows(lane(1), ["2", "3"])
    console.tab_to("Marble diagram. The arrow keys choose a marble")
    for key in ("ArrowLeft", "ArrowLeft", "ArrowDown"):
        keys.press(key)
    console.shows(".inspector", "debounce emitted.*400 ms.*2")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_a_phone_and_names_its_controls(demo, visit, scheme):
    console = visit(demo, width=375, scheme=scheme)
    unnamed = """() => [...document.querySelectorAll("button, input, select, textarea, a")]
      .filter((each) => !(each.labels?.length || each.ariaLabel || each.textContent.trim()))
      .map((each) => each.outerHTML)"""
    for place in VIEWS:
        console.go(place)
        assert console.page.evaluate("document.documentElement.scrollWidth") <= 375, place
        assert console.page.evaluate(unnamed) == [], place
    shade = "getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/)[0] < 128"
    assert console.page.evaluate(shade) == (scheme == "dark")

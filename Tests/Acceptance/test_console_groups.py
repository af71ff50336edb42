"""Groups in the console, and `work` of /weir.js, in Chromium and Firefox."""

import time

import pytest
from console import card
from groups import AT_ONCE, G, Group
from harness import eventually

pytestmark = pytest.mark.patient

MARKUP = "<img src=x onerror=alert(1)>"

# A value is what its handler does: wait for that many milliseconds, or throw that text.
WORK = """async ([module, url, options]) => {
  const { work, sleep } = await import(module);
  const state = window.state = { seen: [], running: 0, most: 0, retries: 0 };
  const stop = window.stop = new AbortController();
  const handler = async (value, { attempt }) => {
    state.seen.push([value, attempt]);
    if (typeof value === "string") throw new Error(value);
    state.most = Math.max(state.most, ++state.running);
    await sleep(value);
    state.running--;
  };
  const listeners = { onError() {}, onRetry: () => state.retries++ };
  work(url, handler, { ...options, ...listeners, signal: stop.signal })
    .then(() => state.end = "ended", (error) => state.end = error.code ?? error.name);
}"""


def test_a_group_is_in_the_overview_and_the_graph(weir, visit):
    g = Group(weir).define()
    weir.publish("s", 1, 2, 3)
    g.take()
    console = visit(weir)
    console.shows(f"{card('Groups')} tbody td", ["0", "0", "1", "0/s", "2", "0"])
    console.shows(".graph .vertex > title + rect + text", ["s", "g"])
    console.page.locator(".vertex.group").click()
    console.shows("h1", ["g"])
    g.join("prefetch=5").values(2)
    console.shows(f"{card('Workers')} li", "2 of 5 out")


def test_dead_values_are_inspected_retried_and_dropped(weir, visit):
    g = Group(weir).define(attempts=1)
    weir.publish("s", MARKUP, 2, 3)
    g.post("nack?reason=%3Cb%3Ebad", g.take(3))
    console = visit(weir, G)
    rows = console.page.locator(f"{card('Dead values')} tbody tr")
    console.shows(f"{card('Dead values')} td", "rejected: <b>bad")
    rows.first.get_by_role("button", name="Inspect").click()
    console.shows(f"{card('Dead value')} pre", "<img src=x")
    rows.first.get_by_role("button", name="Retry").click()
    assert g.take()[0]["value"] == MARKUP
    eventually(lambda: rows.count() == 2)
    rows.first.get_by_role("button", name="Drop").dblclick()
    assert [each["value"] for each in g.dead(1)] == [3]
    console.press("Retry all")
    assert g.take()[0]["value"] == 3
    console.shows(f"{card('Dead values')} .empty", ["No value is dead."])


@pytest.fixture
def work(tab):
    def begin(weir, **options):
        tab.evaluate(WORK, [f"{weir.url}/weir.js", weir.url + G, options])

    yield begin
    tab.evaluate("stop.abort()")


def test_work_acknowledges_what_resolves_and_gives_back_what_throws(weir, tab, work):
    g = Group(weir).define(attempts=2, backoff=AT_ONCE)
    weir.publish("s", 0, "no & luck", 1)
    work(weir)
    g.expect_counts(acked=2, dead=1)
    assert g.dead(1)[0]["error"]["message"] == "no & luck"
    assert sorted(tab.evaluate("state.seen"), key=str) == [
        ["no & luck", 1],
        ["no & luck", 2],
        [0, 1],
        [1, 1],
    ]
    assert tab.evaluate("state.most") == 1


def test_work_extends_while_its_handlers_run(weir, tab, work):
    g = Group(weir).define(ackWithin="1500ms")
    weir.publish("s", 4000, 4000, 0)
    work(weir, concurrency=2)
    g.expect_counts(acked=3)
    assert tab.evaluate("[state.seen, state.most]") == [[[4000, 1], [4000, 1], [0, 1]], 2]


def test_work_finishes_what_it_has_in_hand_when_it_is_stopped(weir, tab, work):
    g = Group(weir).define()
    weir.publish("s", 500, 0)
    work(weir)
    eventually(lambda: tab.evaluate("state.running"))
    tab.evaluate("stop.abort()")
    eventually(lambda: tab.evaluate("state.end") == "ended")
    time.sleep(0.2)
    g.expect_counts(acked=1, waiting=1)


def test_work_rides_out_a_restart_and_ends_with_its_group(serve, tab, work):
    weir = serve()
    Group(weir).define()
    work(weir)
    weir.kill()
    eventually(lambda: tab.evaluate("state.retries"))
    weir = serve(port=weir.port)
    weir.publish("s", 0)
    Group(weir).expect_counts(acked=1)
    weir.request("DELETE", G).ok()
    eventually(lambda: tab.evaluate("state.end") == "not_found")

"""/weir.js, imported by a page of another origin, in Chromium and Firefox."""

import contextlib
import time

import pytest
from harness import eventually, settled
from mocks import Relay, Remote
from rigs import ADMIN, bearer
from tokens import SECRET, token

pytestmark = pytest.mark.patient

# The loop takes a value only when the test has allowed it, and notes all that it is told.
LOOP = """async ([module, url, options]) => {
  const { subscribe, sleep } = await import(module);
  const state = window.state = { told: [], allowed: options.allowed ?? 1e9, retries: 0 };
  const stop = window.stop = new AbortController();
  if (options.tokens) options.token = async () => options.tokens.shift();
  (async () => {
    const values = subscribe(url, {
      ...options,
      signal: stop.signal,
      onGap: ({ missed }) => state.told.push({ missed }),
      onReset: ({ reason }) => state.told.push({ reason }),
      onEnd: ({ subject, error }) => state.told.push({ [subject]: error.code }),
      onRetry: () => state.retries++,
    });
    for await (const value of values) {
      state.told.push(value);
      if (value === "stop") break;
      while (--state.allowed <= 0 && !stop.signal.aborted) state.allowed++, await sleep(5);
    }
  })().then(() => state.end = "ended", (error) => state.end = error.code ?? error.name);
}"""
EVENTS = "/subjects/s/events"


@pytest.fixture
def loop(tab, weir):
    def begin(url=EVENTS, **options):
        tab.evaluate(LOOP, [f"{weir.url}/weir.js", url if "//" in url else weir.url + url, options])

    yield begin
    tab.evaluate("stop.abort()")


def told(tab, wanted):
    with contextlib.suppress(AssertionError):
        eventually(lambda: tab.evaluate("state.told") == wanted)
    assert tab.evaluate("state.told") == wanted


def end(tab):
    return eventually(lambda: tab.evaluate("state.end"))


def subscriptions(weir):
    return weir.get("/subscriptions")["items"]


def test_no_more_than_the_prefetch_is_ever_ahead_of_the_loop(weir, tab, loop):
    weir.publish("s", *range(100))
    loop(f"{EVENTS}?from=start", prefetch=16, allowed=1)
    told(tab, [0])
    assert settled(lambda: subscriptions(weir)[0]["delivered"], 0.2) == 16
    tab.evaluate("state.allowed += 20")
    told(tab, list(range(21)))
    assert 21 < settled(lambda: subscriptions(weir)[0]["delivered"], 0.2) <= 21 + 16
    tab.evaluate("state.allowed += 1000")
    weir.request("POST", "/subjects/s/finish").ok()
    told(tab, list(range(100)))
    assert end(tab) == "ended"


def test_gaps_and_resets_are_reported_in_their_place(weir, tab, loop):
    loop(f"{EVENTS}?buffer=1", prefetch=1, allowed=1, lastEventId="foreign")
    eventually(lambda: subscriptions(weir))
    weir.publish("s", 0, 1, 2, "é😀\n\ndata: x")
    told(tab, [{"reason": "unknown_id"}, 0])
    tab.evaluate("state.allowed += 1")
    told(tab, [{"reason": "unknown_id"}, 0, {"missed": 2}, "é😀\n\ndata: x"])


def test_break_and_a_signal_cancel_the_subscription(weir, tab, loop):
    for cancel in (lambda: weir.publish("s", "stop"), lambda: tab.evaluate("stop.abort()")):
        loop()
        eventually(lambda: subscriptions(weir))
        cancel()
        assert end(tab) == "ended"
        eventually(lambda: not subscriptions(weir))


def test_a_failure_a_refusal_and_a_bad_prefetch_are_thrown(weir, tab, loop):
    weir.send("POST", "/subjects/s/fail", {"code": "boom"}).ok()
    for url, options, code in [
        (EVENTS, {}, "boom"),
        ("/pipelines/none/events", {}, "not_found"),
        (EVENTS, {"prefetch": 0}, "RangeError"),
    ]:
        loop(url, **options)
        assert end(tab) == code


def test_the_end_of_one_stream_among_many_is_reported(weir, tab, loop):
    weir.send("POST", "/subjects/s/fail", {"code": "boom"}).ok()
    loop("/events?subject=s")
    told(tab, [{"s": "boom"}])


def test_raw_and_named_values_come_through(weir, tab, loop):
    weir.publish("s", "two\nlines", "")
    loop(f"{EVENTS}?from=start&raw=true&event=line&limit=2")
    told(tab, ["two\nlines", ""])


def test_a_cut_connection_resumes_without_loss_or_repeats(weir, tab, loop):
    with contextlib.closing(Relay(weir.port)) as relay:
        weir.publish("s", *range(50))
        loop(f"{relay.url}{EVENTS}?from=start", prefetch=8, allowed=3)
        told(tab, [0, 1, 2])
        relay.cut()
        tab.evaluate("state.allowed += 100")
        told(tab, list(range(50)))


def test_it_reopens_after_a_proxys_error_and_when_demand_is_lost(tab, loop):
    allow = {"Access_Control_Allow_Origin": "*"}
    opening = b'event: weir-subscription\ndata: {"id":"x"}\n\n'

    def stream(text):
        def answer(call):
            call.answer(200, opening + text, Content_Type="text/event-stream", **allow)
            call.rfile.read(1)

        return answer

    with Remote() as proxy:
        answers = [lambda call: call.answer(502, b"<h1>", **allow), stream(b"id: a\ndata: 1\n\n")]
        proxy.routes[f"/under{EVENTS}?demand=1"] = lambda call: answers.pop(0)(call)
        proxy.routes["/under/subscriptions/x/demand"] = lambda call: call.answer(502, **allow)
        proxy.routes[f"/under{EVENTS}?demand=1&lastEventId=a"] = stream(b'data: "stop"\n\n')
        loop(f"{proxy.url}/under{EVENTS}", prefetch=1)
        told(tab, [1, "stop"])
        assert tab.evaluate("state.retries") == 2


def test_it_reopens_with_a_fresh_token_when_one_runs_out(start, tab, loop):
    guarded = start("--token", ADMIN, "--jwt-secret", SECRET)
    guarded.headers = bearer(ADMIN)
    rights = {"subscribe": ["s"]}
    guarded.publish("s", 1)
    tokens = [token(rights, exp=int(time.time()) + 3), token(rights)]
    loop(f"{guarded.url}{EVENTS}?from=start", tokens=tokens)
    told(tab, [1])
    [first] = subscriptions(guarded)
    eventually(lambda: first["id"] not in [each["id"] for each in subscriptions(guarded)])
    guarded.publish("s", 2)
    told(tab, [1, 2])
    assert tab.evaluate("[state.retries, state.end ?? null]") == [0, None]

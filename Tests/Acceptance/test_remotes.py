"""Remotes that compress, refuse, hang up or ask for patience."""

import codecs
import gzip
import json
import time
import zlib
from email.utils import formatdate
from itertools import pairwise

import pytest
from always import SUM, always, expect_log
from calls import JSON, outcome, pipeline, run, simulate
from rigs import ADMIN, KIB, MIB, bearer, cases
from tokens import SECRET, token

P = "/pipelines/p"
WHOLE = gzip.compress(b"1\n2\n")


@pytest.fixture
def caller(start, remote):
    return start("--allow-outbound", remote.address)


def fetch(caller, remote, **members):
    return run(caller, {"http": {"url": f"{remote.url}/", **members}})


def follow(caller, remote, **members):
    return run(caller, {"sse": {"url": f"{remote.url}/", **members}})


RENE = '"René"'


@cases(
    ("body", "headers"),
    {
        "gzip": (gzip.compress(RENE.encode()), {"Content_Encoding": "gzip"}),
        "deflate": (zlib.compress(RENE.encode()), {"Content_Encoding": "deflate"}),
        "UTF-8 mark": (codecs.BOM_UTF8 + RENE.encode(), {}),
        "UTF-16 mark": (RENE.encode("utf-16"), {}),
        "declared": (RENE.encode("latin-1"), {"Content_Type": f"{JSON}; charset=ISO-8859-1"}),
    },
)
def test_a_reply_is_inflated_and_decoded_as_a_request_is(caller, remote, body, headers):
    remote.routes["/"] = lambda call: call.answer(200, body, **headers)
    assert outcome(fetch(caller, remote, expect="json")) == (["René"], "finished")
    assert outcome(fetch(caller, remote, expect="text")) == ([RENE], "finished")
    assert fetch(caller, remote).next().json["body"] == RENE


@cases(
    ("body", "headers"),
    {
        "not UTF-8": (b"Ren\xe9", {}),
        "damaged gzip": (WHOLE[:-4], {"Content_Encoding": "gzip"}),
        "unknown charset": (b"hi", {"Content_Type": "text/plain; charset=no-such-thing"}),
    },
)
def test_a_reply_that_cannot_be_decoded_fails_with_decode(caller, remote, body, headers):
    remote.routes["/"] = lambda call: call.answer(200, body, **headers)
    assert outcome(fetch(caller, remote, expect="text")) == ([], "decode")


def test_a_post_on_a_reused_connection_that_closes_unanswered_is_not_repeated(caller, remote):
    bodies = []

    def pay(call):
        bodies.append(call.body)
        call.protocol_version, call.close_connection = "HTTP/1.1", len(bodies) == 2
        if not call.close_connection:
            call.answer(200, b"ok", Content_Length="2")

    remote.routes["/"] = pay
    request = {"url": f"{remote.url}/", "method": "POST", "expect": "text"}
    stream = run(caller, {"concat": [{"http": {**request, "body": body}} for body in "ab"]})
    assert (outcome(stream), bodies) == ((["ok"], "network"), [b"a", b"b"])


def test_a_header_may_be_a_number_or_a_boolean(caller, remote):
    remote.routes["/"] = lambda call: call.answer(200)
    assert (
        fetch(caller, remote, headers={"X-Count": 12, "X-Dry": True}).next().json["status"] == 200
    )
    assert [remote.calls[0].headers[name] for name in ("X-Count", "X-Dry")] == ["12", "true"]


def test_the_error_status_has_the_headers_the_start_of_the_body_and_retry_after(caller, remote):
    body = "slow down " * KIB
    remote.routes["/"] = lambda call: call.answer(429, body.encode(), Retry_After="7", X_Why="load")
    error = fetch(caller, remote, expect="json").control("completion")["error"]
    assert (error["code"], error["status"], error["retryAfter"]) == ("status", 429, 7)
    assert error["body"] == body[: 4 * KIB]
    assert {name.lower(): value for name, value in error["headers"].items()}["x-why"] == "load"


def test_only_the_admin_gets_the_headers_and_the_body_of_the_error_status(start, remote):
    weir = start("--allow-outbound", remote.address, "--token", ADMIN, "--jwt-secret", SECRET)
    weir.headers = bearer(ADMIN)
    remote.routes["/"] = lambda call: call.answer(500, b"private")
    weir.put(P, pipeline({"http": {"url": f"{remote.url}/", "expect": "text"}}))
    full, plain = (
        weir.subscribe(f"{P}/events", headers=bearer(who)).control("completion")["error"]
        for who in (ADMIN, token({"pipelines": ["p"]}))
    )
    assert (full["body"], "headers" in full, "retryAfter" in full) == ("private", True, False)
    assert (plain["code"], plain["status"]) == ("status", 500)
    assert not {"headers", "body"} & set(plain)


def attempts(weir, error, retry):
    """When each attempt began, in milliseconds, for a source that always fails with the error."""
    *values, last = simulate(weir, {"record": {"values": [1], "fail": error}}, {"retry": retry})
    assert last["fail"]["code"] == error["code"], last
    return [event["at"] for event in values]


def test_retry_tries_again_only_when_its_test_passes(weir):
    retry = {"times": 2, "delay": "1s", "when": ".status >= 500"}
    assert attempts(weir, {"code": "status", "status": 503}, retry) == [0, 1000, 2000]
    assert attempts(weir, {"code": "status", "status": 404}, retry) == [0]


def test_jitter_lengthens_each_wait_by_up_to_that_fraction(weir):
    times = attempts(weir, {"code": "x"}, {"times": 40, "delay": "1s", "jitter": 0.5})
    waits = [round(later - earlier) for earlier, later in pairwise(times)]
    assert len(waits) == 40 and len(set(waits)) > 10
    assert min(waits) >= 1000 and max(waits) <= 1500


def test_jitter_is_a_fraction_and_when_is_an_expression(weir):
    def define(**members):
        return weir.send("PUT", P, pipeline("never", {"retry": {"times": 1, **members}}))

    for jitter in (0, 1):
        define(delay="1s", jitter=jitter).ok()
    for name, value in (("jitter", -0.1), ("jitter", 1.1), ("when", ".a |")):
        problem = define(delay="1s", **{name: value}).problem(400, "invalid_definition")
        assert problem["pointer"] == f"/operators/0/retry/{name}"


@cases(
    ("seconds", "retry", "wait"),
    {
        "with no delay": (7, 1, 7000),
        "longer than the delay": (7, {"times": 1, "delay": "1s"}, 7000),
        "shorter than the delay": (7, {"times": 1, "delay": "9s"}, 9000),
        "up to an hour": (86400, 1, 3_600_000),
    },
)
def test_retry_waits_at_least_the_retry_after_of_the_error(weir, seconds, retry, wait):
    error = {"code": "status", "status": 429, "retryAfter": seconds}
    assert attempts(weir, error, retry) == [0, wait]


def test_sse_can_post_and_then_does_not_reconnect(caller, remote):
    remote.routes["/"] = lambda call: call.events(b"data: 1\n\n")
    assert outcome(follow(caller, remote, method="POST", body={"q": 1})) == ([1], "finished")
    assert [(call.command, json.loads(call.body)) for call in remote.calls] == [("POST", {"q": 1})]


def test_sse_reconnects_a_post_if_asked_to(caller, remote):
    remote.routes["/"] = lambda call: (
        call.events(b"retry: 10\ndata: 1\n\n") if len(remote.calls) < 3 else call.answer(204)
    )
    stream = follow(caller, remote, method="POST", body="q", reconnect=True)
    assert outcome(stream) == ([1, 1], "finished")
    assert [(call.command, call.body) for call in remote.calls] == [("POST", b"q")] * 3


def broken_off(call):
    call.answer(200, b"data: 1\n\n", Content_Type="text/event-stream", Content_Length="99")


@cases(
    ("route", "values", "ending"),
    {
        "a clean end": (lambda call: call.events(b"data: 1\n\n"), [1], "finished"),
        "a broken stream": (broken_off, [1], "network"),
        "a bad status": (lambda call: call.answer(503), [], "status"),
    },
)
def test_sse_that_does_not_reconnect_ends_with_its_stream(caller, remote, route, values, ending):
    remote.routes["/"] = route
    assert outcome(follow(caller, remote, reconnect=False)) == (values, ending)
    assert len(remote.calls) == 1


@cases(
    ("expect", "values", "ending"),
    {"text": ("text", [" 42", '"x"', "is"], "finished"), "json": ("json", [42, "x"], "decode")},
)
def test_sse_can_expect_text_or_json(caller, remote, expect, values, ending):
    remote.routes["/"] = lambda call: call.events(b'data:  42\n\ndata: "x"\n\ndata: is\n\n')
    assert outcome(follow(caller, remote, expect=expect, reconnect=False)) == (values, ending)


def test_the_envelope_of_sse_has_the_type_and_the_id_of_an_event(caller, remote):
    remote.routes["/"] = lambda call: call.events(b"data: 1\n\nevent: put\nid: 7\ndata: two\n\n")
    assert follow(caller, remote, envelope=True).values(2) == [
        {"event": "message", "id": None, "value": 1},
        {"event": "put", "id": "7", "value": "two"},
    ]


def test_sse_honours_retry_after(caller, remote):
    times = []

    def busy(call):
        times.append(time.monotonic())
        call.answer(429, Retry_After="3") if len(times) == 1 else call.answer(204)

    remote.routes["/"] = busy
    assert outcome(follow(caller, remote)) == ([], "finished")
    assert times[1] - times[0] > 2.9


def test_sse_fails_on_a_200_that_is_not_an_event_stream(caller, remote):
    remote.routes["/"] = lambda call: call.answer(200, b"<p>Sign in\n", Content_Type="text/html")
    assert (outcome(follow(caller, remote)), len(remote.calls)) == (([], "decode"), 1)


def test_sse_sends_a_warning_for_each_failed_attempt(caller, remote):
    remote.routes["/"] = lambda call: (
        call.answer(503) if len(remote.calls) < 3 else call.events(b"data: 1\n\n")
    )
    stream = follow(caller, remote)
    assert all(stream.control("warning")["code"] for _ in range(2))
    assert stream.values(1) == [1]


def test_sse_is_inflated_and_decoded(caller, remote):
    body = gzip.compress("data: René\n\n".encode("latin-1"))
    headers = {"Content_Type": "text/event-stream; charset=latin1", "Content_Encoding": "gzip"}
    remote.routes["/"] = lambda call: call.answer(200, body, **headers)
    assert outcome(follow(caller, remote, reconnect=False)) == (["René"], "finished")


def test_a_reply_that_inflates_past_the_limit_fails_with_limit(caller, remote):
    body = gzip.compress(b"x" * (8 * MIB))
    remote.routes["/"] = lambda call: call.answer(200, body, Content_Encoding="gzip")
    assert outcome(fetch(caller, remote)) == ([], "limit")


@pytest.mark.parametrize("call_it", [fetch, follow])
@cases(
    ("body", "headers", "excerpt"),
    {
        "compressed": (gzip.compress(b"no"), {"Content_Encoding": "gzip"}, "no"),
        "damaged": (b"no", {"Content_Encoding": "gzip"}, ""),
        "cut within a character": ("水".encode() * 2000, {}, "水" * 1365),
    },
)
def test_a_bad_status_has_as_much_of_its_body_as_can_be_decoded(
    caller, remote, call_it, body, headers, excerpt
):
    remote.routes["/"] = lambda call: call.answer(401, body, **headers)
    error = call_it(caller, remote, expect="json").control("completion")["error"]
    assert (error["code"], error["body"]) == ("status", excerpt)


def test_retry_after_may_be_a_date(caller, remote):
    later = formatdate(time.time() + 100, usegmt=True)
    remote.routes["/"] = lambda call: call.answer(503, Retry_After=later)
    error = fetch(caller, remote, expect="text").control("completion")["error"]
    assert 90 <= error["retryAfter"] <= 100


def test_a_remotes_reply_stays_hidden_within_another_error(start, remote):
    weir = start("--allow-outbound", remote.address, "--token", ADMIN, "--jwt-secret", SECRET)
    weir.headers = bearer(ADMIN)
    remote.routes["/"] = lambda call: call.answer(500, b"private", X_Key="private")
    wrap = {"mapError": '{code: "mine", causes: [., del(.code)]}'}
    weir.put(P, pipeline({"http": {"url": f"{remote.url}/", "expect": "text"}}, wrap))
    stream = weir.subscribe(f"{P}/events", headers=bearer(token({"pipelines": ["p"]})))
    assert "private" not in stream.next("weir-completion").data


def test_a_test_of_retry_that_fails_passes_the_error_on_with_a_warning(weir):
    events = simulate(weir, {"fail": {"code": "x"}}, {"retry": {"times": 1, "when": ".code + 1"}})
    assert (events[0]["warning"]["code"], events[1]["fail"]["code"]) == ("expression", "x")


def test_an_error_that_retry_turns_down_stalls_an_always_run_with_its_state(weir):
    retry = {"retry": {"times": 5, "when": '.code == "network"'}}
    weir.put(P, always({"subject": "s"}, SUM, retry))
    weir.publish("s", 1, 2)
    expect_log(weir, [1, 3])
    weir.request("DELETE", "/subjects/s").ok()
    weir.publish("s", 4)
    expect_log(weir, [1, 3, 7])

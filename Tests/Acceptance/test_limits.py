"""Limits: too much of anything is refused quickly and cheaply, and the server goes on."""

import http.client
import json
import os
import re
import resource
import select
import time
from contextlib import ExitStack

import pytest
from harness import eventually
from rigs import (
    CHUNKED,
    KIB,
    MIB,
    cases,
    exists,
    expect_service,
    limited,
    memory_within,
    noise,
    stored,
)

S = "/subjects/s"


def text(size):
    """A JSON string of exactly that many bytes."""
    return b'"' + b"x" * (size - 2) + b'"'


def expect_refused(reply):
    """For limits where the contract leaves open whether the input is too large or invalid."""
    assert reply.status in (400, 413), (reply.status, reply.body[:500])
    reply.problem(reply.status, reply.json["code"])


def run(weir, source, *operators):
    definition = {"source": source, "operators": operators}
    headers = {"Content-Type": "application/json"}
    return weir.subscribe("/run", body=json.dumps(definition).encode(), headers=headers)


@cases(("flags", "limit"), {"default": ((), MIB), "flag": (("--max-value", "1KiB"), KIB)})
def test_a_value_may_be_as_large_as_the_limit_and_no_larger(start, flags, limit):
    weir = start(*flags)
    weir.request("POST", S, b"1\n" + text(limit + 1)).problem(413, "too_large")
    weir.request("POST", f"{S}?as=text", b"x" * (limit + 1)).problem(413, "too_large")
    assert not exists(weir, S)
    weir.request("POST", S, text(limit)).ok()
    assert weir.request("GET", f"{S}/value").body.strip() == text(limit)


@pytest.mark.parametrize("framing", [bytes, lambda body: iter([body])], ids=["length", "chunked"])
def test_a_body_may_be_as_large_as_the_limit_and_no_larger(start, framing):
    weir = start("--max-body", "64KiB")
    body = (text(KIB - 1) + b"\n") * 64
    weir.request("POST", S, framing(body + b"1")).problem(413, "too_large")
    assert not exists(weir, S)
    assert weir.request("POST", S, framing(body)).ok().json["count"] == 64


@cases(
    ("method", "path", "headers"),
    {
        "body": ("POST", S, {"Content-Length": 16 * MIB + 1}),
        "terabyte": ("POST", S, {"Content-Length": 1 << 40, "Expect": "100-continue"}),
        "definition": ("PUT", "/pipelines/p", {"Content-Length": 256 * KIB + 1}),
        "run": ("POST", "/run", {"Content-Length": 256 * KIB + 1}),
    },
)
def test_a_length_over_the_limit_is_refused_before_the_body_is_sent(weir, method, path, headers):
    weir.connection().send(method, path, headers=headers).reply().problem(413, "too_large")
    expect_service(weir)


def test_a_definition_under_the_limit_is_accepted(weir):
    weir.put("/pipelines/p", {"source": {"just": "x" * (255 * KIB)}})
    assert weir.subscribe("/pipelines/p/events").values(1) == ["x" * (255 * KIB)]


@cases(
    ("method", "path", "opening", "filler", "statuses"),
    {
        "values": ("POST", S, b"1\n", text(KIB - 1) + b"\n", [413]),
        "white space": ("POST", S, b"1", b" " * KIB, [413]),
        "definition": ("PUT", "/pipelines/p", b'{"description":"', b"x" * KIB, [413]),
        "line of a stream": ("POST", f"{S}/stream", b'"', b"x" * KIB, [400, 413]),
    },
)
def test_an_endless_body_is_refused_in_flat_memory(start, method, path, opening, filler, statuses):
    weir = start("--max-body", "2MiB")
    with memory_within(weir, 48 * MIB):
        client = weir.connection().send(method, path, headers=CHUNKED).chunk(opening)
        for _ in range(2048):
            if select.select([client.socket], [client.socket], [], 10)[0]:
                break
            client.chunk(filler * 64)
        reply = client.reply()
    assert reply.status in statuses
    expect_refused(reply)
    expect_service(weir)


@cases(
    ("path", "headers"),
    {
        "one header": ("/healthz", {"X-Big": "x" * (33 * KIB)}),
        "many headers": ("/healthz", {f"X-{n}": "x" * KIB for n in range(33)}),
        "request line": ("/healthz?pad=" + "x" * (33 * KIB), {}),
    },
)
def test_headers_over_the_limit_get_431(weir, path, headers):
    weir.request("GET", path, headers=headers).problem(431, "headers_too_large")
    weir.request("GET", "/healthz", headers={"Cookie": "x" * (30 * KIB)}).ok()


def test_headers_that_never_end_are_refused_at_the_limit(weir):
    client = weir.connection()
    client.socket.sendall(
        b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nX-Big: " + b"x" * (100 * KIB)
    )
    client.reply().problem(431, "headers_too_large")


def test_headers_that_stall_get_408_after_ten_seconds(weir):
    stream = weir.subscribe(f"{S}/events")
    upload = weir.connection().upload(f"{S}/stream")
    client = weir.connection()
    began = time.monotonic()
    client.socket.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n")
    client.socket.settimeout(20)
    client.reply().problem(408, "timeout")
    assert time.monotonic() - began > 8
    upload.chunk(b"1\n")
    assert stream.values(1) == [1]


@cases(("opening", "closing"), {"arrays": (b"[", b"]"), "objects": (b'{"a":', b"}")})
def test_json_may_nest_256_deep_and_no_deeper(weir, opening, closing):
    for depth in (257, 150_000):
        expect_refused(weir.request("POST", S, opening * depth + b"1" + closing * depth))
    expect_refused(weir.request("PUT", "/pipelines/p", b'{"source":{"just":' + opening * 40_000))
    assert not exists(weir, S)
    deepest = opening * 256 + b"1" + closing * 256
    weir.request("POST", S, deepest).ok()
    assert weir.request("GET", f"{S}/value").body.strip() == deepest


def nested(depth):
    source = {"just": 1}
    for _ in range(depth):
        source = {"merge": [source]}
    return {"source": source}


def chained(count):
    return {"source": {"just": 1}, "operators": [{"map": "."}] * count}


@cases(
    ("within", "over"),
    {"publishers": (nested(14), nested(18)), "operators": (chained(256), chained(257))},
)
def test_a_definition_is_limited_in_depth_and_length(weir, within, over):
    expect_refused(weir.send("PUT", "/pipelines/p", over))
    assert not exists(weir, "/pipelines/p")
    weir.put("/pipelines/p", within)
    assert weir.subscribe("/pipelines/p/events").values(1) == [1]


def test_at_the_limit_on_subjects_new_ones_get_429_and_the_old_go_on(start):
    weir = start("--max-subjects", "2")
    stream = weir.subscribe("/subjects/a/events")
    weir.publish("b", 1)
    weir.send("POST", S, 1).problem(429, "limit")
    weir.send("PUT", S, {}).problem(429, "limit")
    weir.request("GET", f"{S}/events").problem(429, "limit")
    weir.publish("a", 1)
    assert stream.values(1) == [1]
    weir.request("DELETE", "/subjects/b").ok()
    weir.publish("s", 1)


def streams(count):
    return "/events?" + "&".join(f"subject=s{n}" for n in range(count))


def test_a_connection_carries_64_streams_and_no_more(weir):
    weir.request("GET", streams(65)).problem(429, "limit")
    assert weir.get("/subjects")["items"] == []
    stream = weir.subscribe(streams(64))
    weir.publish("s63", 1)
    assert stream.values(1) == [{"subject": "s63", "value": 1}]


def test_event_source_is_refused_with_a_200_that_makes_it_retry(start):
    weir = start("--max-subjects", "1")
    weir.publish("a", 1)
    with pytest.raises(http.client.IncompleteRead) as broken:
        weir.request("GET", f"{S}/events", headers={"Accept": "text/event-stream"}, seconds=10)
    assert re.fullmatch(rb": limit: .*\nretry: [1-9]\d*\n", broken.value.partial)
    assert not exists(weir, S)


def test_at_the_limit_on_memory_the_largest_log_sheds_its_oldest_values(start):
    weir = start("--max-memory", "4MiB")
    weir.put(S, {"retain": {"bytes": 1024 * MIB}})
    weir.publish("small", 1, 2, 3)
    lagging = weir.subscribe(f"{S}/events?demand=0")
    padding = noise(64 * KIB)
    with memory_within(weir, 48 * MIB):
        for n in range(0, 1600, 8):
            weir.publish("s", *([n + k, padding] for k in range(8)))
    assert stored(weir, "/subjects/small") == [1, 2, 3]
    weir.demand(lagging, "unlimited")
    missed = lagging.control("gap")["missed"]
    assert 1600 - 64 <= missed < 1600
    assert [n for n, _ in lagging.values(1600 - missed)] == list(range(missed, 1600))


@pytest.mark.parametrize("combiner", ["merge", "concat"])
def test_a_run_that_holds_too_much_fails_with_limit(weir, combiner):
    source = {combiner: [{"sequence": list(range(8000))}, "never"]}
    with memory_within(weir, 320 * MIB):
        stream = run(weir, source, {"map": '"\\(.)" + "x" * 65536'}, "collect")
        assert stream.control("completion")["error"]["code"] == "limit"
    expect_service(weir)


@cases(
    "program",
    {
        "endless tail recursion": "def f: f; f",
        "endless deep recursion": "def f: 1 + f; f",
        "huge range": "last(range(1e15))",
        "huge array": "[range(1e15)]",
        "endless results": "repeat(1)",
        "exponential string": 'reduce range(64) as $n ("x"; . + .) | length',
        "repeated string": ". * 5e8 | length",
        "result too large": '"x" * 2000000',
        "result too deep": "reduce range(300) as $n (1; [.])",
    },
)
def test_a_runaway_expression_skips_its_value_and_the_stream_goes_on(weir, program):
    stream = run(weir, {"subject": "s"}, {"map": f'if . == "run" then ({program}) else . end'})
    with memory_within(weir, 256 * MIB):
        weir.publish("s", "run", "next")
        assert stream.control("warning")["code"] in ("expression", "limit")
        assert stream.values(1) == ["next"]
    expect_service(weir)


def test_a_catastrophic_regex_is_cut_off(weir):
    stream = run(weir, {"subject": "s"}, {"filter": 'test("^(a+)+$")'})
    weir.publish("s", "a" * 60 + "!", "aaa")
    event = stream.poll()
    if event and event.name == "weir-warning":  # an engine may also find the true answer in time
        event = stream.poll()
    assert event and event.json == "aaa"


def test_a_runaway_try_operator_fails_only_its_own_stream(weir):
    bystander = weir.subscribe(f"{S}/events")
    stream = run(weir, {"subject": "s"}, {"tryMap": "last(range(1e15))"})
    with memory_within(weir, 256 * MIB):
        weir.publish("s", 1)
        assert stream.control("completion")["error"]["code"] in ("expression", "limit")
    weir.publish("s", 2)
    assert bystander.values(2) == [1, 2]


def test_a_pipeline_that_feeds_itself_stops_after_16_rounds(weir):
    stream = run(weir, {"subject": "s"}, {"map": ". + 1"}, {"assign": "s"})
    weir.publish("s", 0)
    events = (stream.poll() for _ in range(20))
    warning = next(event for event in events if not event or event.name != "message")
    assert warning and (warning.name, warning.json["code"]) == ("weir-warning", "loop")
    assert stored(weir, S) == list(range(17))
    weir.publish("s", 100)
    eventually(lambda: stored(weir, S) == [*range(17), *range(100, 117)])


def test_others_are_served_while_a_pipeline_runs_away_on_every_value(start):
    weir = start("--threads", "1")
    runaway = run(weir, {"subject": "s"}, {"map": "last(range(1e15))"})
    bystander = run(weir, {"subject": "t"}, {"map": ". + 1"})
    with memory_within(weir, 256 * MIB):
        weir.publish("s", *range(50_000))
        runaway.control("warning")
        for n in range(5):
            began = time.monotonic()
            weir.publish("t", n)
            assert bystander.values(1) == [n + 1]
            assert time.monotonic() - began < 3


POST = b"POST /subjects/s HTTP/1.1\r\nHost: localhost\r\n"
IN_CHUNKS = b"Transfer-Encoding: chunked\r\n\r\n"


@cases(
    "wire",
    {
        "not HTTP": b"hello there\r\n\r\n",
        "header without a colon": POST + b"Content-Length: 1\r\nnonsense\r\n\r\n1",
        "space before a colon": POST + b"Content-Length : 1\r\n\r\n1",
        "negative length": POST + b"Content-Length: -1\r\n\r\n1",
        "signed length": POST + b"Content-Length: +1\r\n\r\n1",
        "two lengths": POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n12",
        "length and chunks": POST + b"Content-Length: 11\r\n" + IN_CHUNKS + b"1\r\n1\r\n0\r\n\r\n",
        "chunk size not hex": POST + IN_CHUNKS + b"zz\r\n1\r\n0\r\n\r\n",
        "chunk size negative": POST + IN_CHUNKS + b"-1\r\n1\r\n0\r\n\r\n",
        "chunk size with 0x": POST + IN_CHUNKS + b"0x1\r\n1\r\n0\r\n\r\n",
        "chunk longer than its size": POST + IN_CHUNKS + b"1\r\n123\r\n0\r\n\r\n",
    },
)
def test_malformed_http_gets_400_and_publishes_nothing(weir, wire):
    client = weir.connection()
    client.socket.sendall(wire)
    reply = client.reply()
    assert reply.status == 400
    expect_refused(reply)
    assert not exists(weir, S)
    expect_service(weir)


@cases(
    "wire",
    {
        "length": POST + b"Content-Length: 18446744073709551617\r\n\r\n1",
        "chunk size": POST + IN_CHUNKS + b"10000000000000001\r\n1\r\n0\r\n\r\n",
    },
)
def test_a_size_that_overflows_64_bits_is_refused(weir, wire):
    client = weir.connection()
    client.socket.sendall(wire)
    expect_refused(client.reply())
    assert not exists(weir, S)


def test_the_file_limit_is_raised_to_the_hard_limit(start):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))
    try:
        weir = start()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    assert resource.prlimit(weir.process.pid, resource.RLIMIT_NOFILE) == (hard, hard)


def test_without_file_descriptors_old_connections_go_on_and_new_ones_come_later(weir):
    stream = weir.subscribe(f"{S}/events")
    upload = weir.connection().upload(f"{S}/stream")
    upload.chunk(b"0\n")
    assert stream.values(1) == [0]
    in_use = max(map(int, os.listdir(f"/proc/{weir.process.pid}/fd")))
    with limited(weir, resource.RLIMIT_NOFILE, in_use + 20):
        with ExitStack() as crowd:
            for _ in range(60):
                crowd.enter_context(weir.connect())
            for n in range(1, 4):
                stream.expect_silence()
                upload.chunk(b"%d\n" % n)
                assert stream.values(1) == [n]

        def served():
            try:
                return weir.send("POST", S, "again").status == 200
            except ConnectionError:
                return False

        eventually(served)
        assert stream.values(1) == ["again"]


@cases(
    ("flag", "definition"),
    {
        "--max-depth 3": ("--max-depth=3", {"source": {"just": [[1]]}}),
        "--max-nesting 1": ("--max-nesting=1", {"source": {"merge": [{"merge": [{"just": 1}]}]}}),
        "--max-operators 1": ("--max-operators=1", {"source": "empty", "operators": ["count"] * 2}),
    },
)
def test_a_flag_lowers_a_limit_on_definitions(start, flag, definition):
    start().put("/pipelines/p", definition)
    assert start(flag).send("PUT", "/pipelines/p", definition).status == 400


@cases(
    ("flag", "operator", "code"),
    {
        "steps": ("--max-steps=100", {"tryMap": "last(range(1000))"}, "expression"),
        "built": ("--max-expression-memory=1KiB", {"tryMap": ". * 2 | length"}, "expression"),
        "one run": ("--max-run-memory=64KiB", "collect", "limit"),
        "all runs": ("--max-memory=2MiB", "collect", "limit"),
    },
)
def test_a_flag_lowers_a_limit_on_runs(start, flag, operator, code):
    definition = {
        "source": {"sequence": ["x" * 100] * 200},
        "operators": [{"tryMap": ". * 200"}, operator, "ignoreOutput"],
    }
    body = json.dumps(definition).encode()
    assert start().subscribe("/run", body=body).completion() == "finished"
    assert start(flag).subscribe("/run", body=body).completion() == code


@pytest.mark.parametrize(
    "stage", [{"map": "."}, {"groupBy": {"key": "1", "operators": []}}, {"merge": []}], ids=str
)
def test_the_highest_limits_on_nesting_fit_the_stack(serve, stage):
    flags = ("--max-depth=1024", "--max-nesting=64", "--max-operators=1024")
    weir = serve(*flags)
    publisher = {
        "source": {"subject": "s"},
        "operators": [{"map": "[..] | length"}] + [stage] * 1023,
    }
    for _ in range(62):
        publisher = {"merge": [publisher]}
    weir.put("/pipelines/p", {"source": publisher, "share": {"connect": "always"}})
    for count in (1, 2):
        weir.request("POST", "/subjects/s", b"[" * 1024 + b"]" * 1024).ok()
        eventually(lambda weir=weir, n=count: stored(weir, "/pipelines/p") == [1024] * n)
        assert weir.stop() == 0
        weir = serve(*flags)


def test_over_the_limit_on_connections_new_ones_get_429(start):
    weir = start("--max-connections", "2")
    streams = [weir.subscribe("/subjects/s/events") for _ in range(2)]
    weir.send("POST", "/subjects/s", 1).problem(429, "limit")
    weir.request("GET", "/healthz").ok()
    weir.request("GET", "/metrics").ok()
    streams.pop().close()
    eventually(lambda: weir.send("POST", "/subjects/s", 1).status == 200)
    assert streams[0].values(1) == [1]


def test_the_timeouts_have_flags(start):
    weir = start("--header-timeout=200ms", "--body-timeout=200ms", "--idle-timeout=200ms")
    silent, idle = weir.connection(), weir.connection().send("GET", "/healthz")
    stalled = weir.connection().send("POST", "/subjects/s", headers={"Content-Length": "5"})
    for connection in (silent, stalled):
        assert "200ms" in connection.reply().problem(408, "timeout")["detail"]
    assert (idle.reply().status, idle.rest()) == (200, b"")
